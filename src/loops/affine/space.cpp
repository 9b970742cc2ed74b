#include "loops/affine/space.h"

#include <algorithm>
#include <array>

#include "loops/affine/coalesce.h"
#include "loops/ir/linear.h"
#include "support/failure.h"

namespace mlc::ir::affine {
namespace {

isl::pw_aff divided(const isl::pw_aff& dividend, int64_t divisor) {
  if (divisor == 0) return dividend.scale(0);
  const isl::val size = isl::val(dividend.ctx(), divisor).abs();
  return (divisor > 0 ? dividend : dividend.neg()).scale_down(size).floor();
}

isl::aff with_parameters_of(const isl::aff& sum, const isl::aff& model) {
  return isl::manage(isl_aff_align_params(sum.copy(), isl_aff_get_space(model.get())));
}

/// Whether it neither loads nor mentions any of the variables.
bool is_fixed(const Expr& term, const std::vector<std::string>& variables) {
  return !any_node(term, [&](const Expr& node) {
    return node.op() == Op::Load || std::ranges::count(variables, node.name()) > 0;
  });
}

/// So that `N * M` and `M * N` are one parameter.
Expr with_sorted_factors(const Expr& term) {
  if (term.op() != Op::Multiply || term[0].hash() <= term[1].hash()) return term;
  return term[1] * term[0];
}

/// What isl's binary operations are to us. Its remainder towards zero is only ever compared with zero.
constexpr auto kIslOperations =
    std::to_array<std::pair<isl_ast_expr_op_type, Op>>({{isl_ast_expr_op_and, Op::And},
                                                        {isl_ast_expr_op_and_then, Op::And},
                                                        {isl_ast_expr_op_or, Op::Or},
                                                        {isl_ast_expr_op_or_else, Op::Or},
                                                        {isl_ast_expr_op_max, Op::Max},
                                                        {isl_ast_expr_op_min, Op::Min},
                                                        {isl_ast_expr_op_add, Op::Add},
                                                        {isl_ast_expr_op_sub, Op::Subtract},
                                                        {isl_ast_expr_op_mul, Op::Multiply},
                                                        {isl_ast_expr_op_div, Op::Divide},
                                                        {isl_ast_expr_op_fdiv_q, Op::Divide},
                                                        {isl_ast_expr_op_pdiv_q, Op::Divide},
                                                        {isl_ast_expr_op_pdiv_r, Op::Modulo},
                                                        {isl_ast_expr_op_zdiv_r, Op::Modulo},
                                                        {isl_ast_expr_op_eq, Op::Equal},
                                                        {isl_ast_expr_op_le, Op::LessOrEqual},
                                                        {isl_ast_expr_op_ge, Op::LessOrEqual},
                                                        {isl_ast_expr_op_lt, Op::Less},
                                                        {isl_ast_expr_op_gt, Op::Less}});

/// isl writes a condition that is constant as a number.
Expr as_condition(const Expr& expr) {
  return expr.type() == Type::Bool ? expr : Expr::apply(Op::NotEqual, {expr, 0});
}

}  // namespace

Space::Space(Context& context, std::vector<std::string> variables)
    : context_(context),
      variables_(std::move(variables)),
      space_(isl::space::unit(context.get()).add_unnamed_tuple(static_cast<unsigned>(variables_.size()))) {}

/// Of a variable, or of a term that a parameter stands for.
isl::aff Space::value_of_name(const Expr& term) const {
  const auto position =
      static_cast<unsigned>(std::ranges::find(variables_, term.name()) - variables_.begin());
  if (position < variables_.size()) {
    return isl::manage(
        isl_aff_var_on_domain(isl_local_space_from_space(space_.copy()), isl_dim_set, position));
  }
  const isl::id parameter = context_.parameter_for(with_sorted_factors(term));
  return space_.add_param(parameter).param_aff_on_domain(parameter);
}

/// Of a term that is no sum or multiple.
std::optional<isl::pw_aff> Space::operation_of(const Expr& integer) const {
  const Op op = integer.op();
  if (op == Op::Variable || op == Op::Load || op == Op::Cast || op == Op::Multiply) return std::nullopt;
  if (op == Op::Divide || op == Op::Modulo) {
    const bool is_hidden = context_.hides_fixed_divisions() && is_fixed(integer, variables_);
    if (is_hidden || !integer[1].as_integer()) return std::nullopt;
  }

  std::vector<isl::pw_aff> values;
  for (size_t operand = op == Op::Select ? 1 : 0; operand < integer.operands().size(); ++operand) {
    const auto value = value_of(integer[operand]);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  switch (op) {
    case Op::Divide:
      return divided(values[0], integer[1].integer());
    case Op::Modulo:
      if (integer[1].integer() == 0) return values[1];
      return values[0].sub(divided(values[0], integer[1].integer()).scale(integer[1].integer()));
    case Op::Min:
      return values[0].min(values[1]);
    case Op::Max:
      return values[0].max(values[1]);
    case Op::Abs:
      return values[0].max(values[0].neg());
    case Op::Relu:
      return values[0].max(*value_of(0));
    default:
      const auto taken = where(integer[0]);
      if (!taken) return std::nullopt;
      return values[0].intersect_domain(*taken).union_add(values[1].subtract_domain(*taken));
  }
}

std::optional<isl::pw_aff> Space::value_of(const Expr& integer) const {
  if (integer.type() != Type::Int64) return std::nullopt;
  const Linear form = to_linear(integer);
  // Most expressions are plain sums, which isl handles much faster than piecewise functions.
  isl::aff sum = isl::aff::zero_on_domain(space_).add_constant(form.constant);
  std::optional<isl::pw_aff> pieces;
  for (const auto& [term, coefficient] : form.terms) {
    if (const auto value = operation_of(term)) {
      pieces = pieces ? pieces->add(value->scale(coefficient)) : value->scale(coefficient);
    } else if (term.op() == Op::Variable || is_fixed(term, variables_)) {
      const isl::aff multiple = with_parameters_of(value_of_name(term).scale(coefficient), sum);
      sum = with_parameters_of(sum, multiple).add(multiple);
    } else {
      return std::nullopt;
    }
  }
  return pieces ? pieces->add(sum) : isl::pw_aff(sum);
}

std::optional<isl::set> Space::where_ordered(const Expr& low, const Expr& high, bool strictly) const {
  // Taken apart, the usual bounds of a loop give one convex piece.
  if (low.op() == Op::Max || high.op() == Op::Min) {
    const bool splits_low = low.op() == Op::Max;
    const auto first = where_ordered(splits_low ? low[0] : low, splits_low ? high : high[0], strictly);
    const auto second = where_ordered(splits_low ? low[1] : low, splits_low ? high : high[1], strictly);
    return first && second ? std::optional(first->intersect(*second)) : std::nullopt;
  }
  const auto gap = value_of(high - low);
  if (!gap) return std::nullopt;
  return isl::manage(strictly ? isl_pw_aff_pos_set(gap->copy()) : isl_pw_aff_nonneg_set(gap->copy()));
}

/// Where the condition has the value `holds`.
std::optional<isl::set> Space::region_of(const Expr& condition, bool holds, bool may_widen) const {
  const Op op = condition.op();
  std::optional<isl::set> region;
  if (op == Op::Constant) {
    region = (condition.integer() != 0) == holds ? universe() : isl::set::empty(space_);
  } else if (op == Op::Not) {
    region = region_of(condition[0], !holds, may_widen);
  } else if (op == Op::And || op == Op::Or) {
    const auto left = region_of(condition[0], holds, may_widen);
    const auto right = region_of(condition[1], holds, may_widen);
    if (left && right) region = (op == Op::And) == holds ? left->intersect(*right) : left->unite(*right);
  } else if (op == Op::Less || op == Op::LessOrEqual) {
    region = where_ordered(condition[holds ? 0 : 1], condition[holds ? 1 : 0], (op == Op::Less) == holds);
  } else if ((op == Op::Equal || op == Op::NotEqual) && condition[0].type() == Type::Int64) {
    if (const auto gap = value_of(condition[0] - condition[1])) {
      const bool is_zero = (op == Op::Equal) == holds;
      region = isl::manage(is_zero ? isl_pw_aff_zero_set(gap->copy()) : isl_pw_aff_non_zero_set(gap->copy()));
    }
  }
  return region || !may_widen ? region : universe();
}

std::optional<isl::set> Space::where(const Expr& condition) const {
  return region_of(condition, true, false);
}

isl::set Space::where_possibly(const std::vector<Expr>& conditions) const {
  isl::set region = universe();
  for (const Expr& condition : conditions) region = region.intersect(*region_of(condition, true, true));
  return region;
}

isl::multi_id Space::names() const {
  isl::id_list names(context_.get(), static_cast<int>(variables_.size()));
  for (const std::string& variable : variables_) {
    names = names.add(context_.parameter_for(Expr::variable(variable)));
  }
  return isl::multi_id(space_, names);
}

Expr Space::expression_for(const isl::pw_aff& function) const {
  const bool is_bound = checked(isl_set_is_params(function.domain().get()));
  std::vector<isl::pw_aff> parts = split_by_formula(is_bound ? function : function.bind_domain(names()));
  // The first part needs no condition, so it is the one whose condition would be longest.
  std::ranges::stable_sort(parts, std::greater(),
                           [](const isl::pw_aff& part) { return part.domain().n_basic_set(); });
  std::optional<Expr> value;
  isl::set known;
  for (const isl::pw_aff& part : parts) {
    const isl::set domain = part.domain();
    const Expr formula =
        affine::expression_for(context_, isl::ast_build::from_context(domain).expr_from(part));
    known = value ? coalesced(known.unite(domain)) : domain;
    value = value ? Expr::apply(Op::Select, {condition_for(domain, known), formula, *value}) : formula;
  }
  return value.value_or(0);
}

Expr Space::condition_for(const isl::set& set, const isl::set& known) const {
  const auto bound = [&](const isl::set& points) {
    return checked(isl_set_is_params(points.get())) ? points : points.bind(names());
  };
  const isl::set context =
      isl::manage(isl_set_align_params(bound(known).release(), bound(set).space().release()));
  const isl::set rest = coalesced(bound(set).gist(context));
  return as_condition(
      affine::expression_for(context_, isl::ast_build::from_context(context).expr_from(rest)));
}

Expr expression_for(const Context& context, const isl::ast_expr& expr) {
  if (expr.isa<isl::ast_expr_int>()) return integer_of(expr.as<isl::ast_expr_int>().val());
  if (expr.isa<isl::ast_expr_id>()) return context.meaning_of(expr.as<isl::ast_expr_id>().id());

  const auto call = expr.as<isl::ast_expr_op>();
  std::vector<Expr> operands;
  for (int argument = 0; argument < static_cast<int>(call.n_arg()); ++argument) {
    operands.push_back(expression_for(context, call.arg(argument)));
  }
  const isl_ast_expr_op_type type = isl_ast_expr_op_get_type(call.get());
  if (type == isl_ast_expr_op_minus) return Expr::apply(Op::Negate, operands);
  if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select) {
    return Expr::apply(Op::Select, {as_condition(operands[0]), operands[1], operands[2]});
  }
  const auto known = std::ranges::find(kIslOperations, type, [](const auto& entry) { return entry.first; });
  ensure(known != kIslOperations.end(), "isl builds only arithmetic and conditions");
  const Op op = known->second;
  if (type == isl_ast_expr_op_ge || type == isl_ast_expr_op_gt) std::swap(operands[0], operands[1]);
  if (op == Op::And || op == Op::Or) std::ranges::transform(operands, operands.begin(), as_condition);
  return joined_by(op, operands);
}

}  // namespace mlc::ir::affine
