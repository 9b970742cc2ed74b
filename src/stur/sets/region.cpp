#include "stur/sets/region.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "loops/affine/coalesce.h"
#include "loops/affine/scan.h"
#include "stur/sets/count.h"
#include "support/arithmetic.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using ir::affine::checked;
using ir::affine::coalesced;
using ir::affine::Context;
using ir::affine::Space;

constexpr int64_t kNodesReadPerOperation = 32;
constexpr int64_t kNodesRewrittenPerOperation = 2;
constexpr int64_t kOperationsPerBox = 20;

/// How many local variables, such as quotients, a piece of the set has at most.
int64_t locals_in(const isl::set& set) {
  if (!set.involves_locals()) return 0;
  int most = 0;
  set.foreach_basic_set([&](const isl::basic_set& piece) {
    most = std::max(most, checked(isl_basic_set_dim(piece.get(), isl_dim_div)));
  });
  return most;
}

isl::multi_id identifiers(Context& context, const Names& variables) {
  isl::id_list list(context.get(), static_cast<int>(variables.size()));
  for (const std::string& variable : variables)
    list = list.add(context.parameter_for(Expr::variable(variable)));
  const auto rank = static_cast<unsigned>(variables.size());
  return isl::multi_id(isl::space::unit(context.get()).add_unnamed_tuple(rank), list);
}

std::vector<isl::id> parameters_of(const isl::set& set) {
  std::vector<isl::id> parameters;
  for (int position = 0; position < checked(isl_set_dim(set.get(), isl_dim_param)); ++position) {
    parameters.push_back(
        isl::manage(isl_set_get_dim_id(set.get(), isl_dim_param, static_cast<unsigned>(position))));
  }
  return parameters;
}

/// Expressions that are not negative just where the set, which has no local variables, holds.
Exprs inequalities_of(const isl::basic_set& set, const Exprs& dimensions) {
  Exprs inequalities;
  for (const auto matrix_of : {isl_basic_set_inequalities_matrix, isl_basic_set_equalities_matrix}) {
    const std::unique_ptr<isl_mat, isl_mat* (*)(isl_mat*)> matrix(
        matrix_of(set.get(), isl_dim_cst, isl_dim_param, isl_dim_set, isl_dim_div), isl_mat_free);
    for (int row = 0; row < checked(isl_mat_rows(matrix.get())); ++row) {
      const auto entry = [&](int column) {
        return ir::affine::integer_of(isl::manage(isl_mat_get_element_val(matrix.get(), row, column)));
      };
      Expr sum = entry(0);
      for (int column = 1; column < checked(isl_mat_cols(matrix.get())); ++column) {
        if (const int64_t factor = entry(column))
          sum = sum + dimensions[static_cast<size_t>(column - 1)] * factor;
      }
      inequalities.push_back(sum);
      if (matrix_of == isl_basic_set_equalities_matrix) inequalities.push_back(Expr(0) - sum);
    }
  }
  return inequalities;
}

ir::For loop_within(const Exprs& inequalities, const std::string& variable, ir::Body body) {
  std::optional<Expr> first;
  std::optional<Expr> last;
  for (const Expr& inequality : inequalities) {
    const int64_t rise = *stride_of(inequality, variable);
    if (rise == 0) continue;
    const Expr rest = ir::substitute(inequality, {{variable, 0}}) / std::abs(rise);
    if (rise > 0) first = first ? ir::max(*first, Expr(0) - rest) : Expr(0) - rest;
    if (rise < 0) last = last ? ir::min(*last, rest) : rest;
  }
  ensure(first && last, "a region that is counted is bounded");
  return {variable, *first, *last + 1, ir::LoopKind::Serial, false, std::move(body)};
}

}  // namespace

Universe::Universe(Names symbols, ir::Sizes typical, int64_t budget)
    : context_(std::make_unique<Context>(budget)),
      symbols_(std::move(symbols)),
      typical_(std::move(typical)) {}

Universe::~Universe() = default;

bool Universe::completes(const std::function<void()>& work) {
  try {
    work();
    // isl may have given up on its last task without a word.
    context_->spend(0);
    return true;
  } catch (const isl::exception&) {
    // Not only exception_quota: what fails for the budget may first show as a null operand.
    return false;
  }
}

void Universe::spend_on_reading(int64_t nodes) { context_->spend(nodes / kNodesReadPerOperation); }
void Universe::spend_on_rewriting(int64_t nodes) { context_->spend(nodes / kNodesRewrittenPerOperation); }

int64_t Universe::typical(const Expr& integer) const { return value_at(integer, typical_); }

Region Universe::all() {
  Region region(this, Box());
  for (const std::string& symbol : symbols_) region = region.where(is_at_most(0, Expr::variable(symbol)));
  return region;
}

Region Universe::none() { return {this, isl::set::empty(isl::space::unit(context_->get()))}; }

bool Universe::is_affine(const Expr& expr) {
  const Space space(*context_, except(names_in({expr}), symbols_));
  return expr.type() == ir::Type::Bool ? space.where(expr).has_value() : space.value_of(expr).has_value();
}

Region::Region(Universe* universe, const isl::set& set)
    : universe_(universe), set_(std::make_shared<const isl::set>(set)) {}

Region::Region(Universe* universe, Box box)
    : universe_(universe), box_(std::make_shared<const Box>(std::move(box))) {
  universe_->context_->spend(kOperationsPerBox);
}

const isl::set& Region::set() const {
  if (!set_) set_ = std::make_shared<const isl::set>(set_where(all_of(conditions_of(*box_))));
  return *set_;
}

isl::set Region::set_where(const Expr& condition) const {
  const Names variables = except(names_in({condition}), universe_->symbols_);
  const std::optional<isl::set> holds = Space(*universe_->context_, variables).where(condition);
  ensure(holds.has_value(), "a region's conditions are affine");
  return holds->bind(identifiers(*universe_->context_, variables));
}

std::optional<Region::Interval> Region::bounds_of(const std::string& variable) const {
  if (!box_ || !box_->contains(variable)) return std::nullopt;
  const ir::Interval range = box_->at(variable);
  if (!range.is_within(-kMaxSize, kMaxSize)) return std::nullopt;
  return Interval{range.lowest, range.highest};
}

Names Region::variables() const {
  Names names;
  if (box_) return except(names_in(conditions_of(*box_)), universe_->symbols_);
  for (const isl::id& parameter : parameters_of(set())) {
    const Expr meaning = universe_->context_->meaning_of(parameter);
    if (meaning.op() == ir::Op::Variable) names.push_back(meaning.name());
  }
  return except(names, universe_->symbols_);
}

/// isl counts a pivot as one operation, however large its tableau. These prices follow the measured time of
/// an operation, against that of one on a small set, mostly within a factor of three.
const isl::set& Region::priced(Work work, const Region* other) const {
  int64_t locals = 0;
  for (const Region* operand : {this, other}) {
    const int64_t own = operand == nullptr ? 0 : locals_in(operand->set());
    locals += own;
    // A search brings the local variables of several pieces together.
    if (work == Work::Search && own > 0)
      locals += static_cast<int64_t>(std::bit_width(operand->set().n_basic_set() / 2));
  }
  const int64_t variables = checked(isl_set_dim(set().get(), isl_dim_param));
  const int64_t for_locals = work == Work::Search ? std::min<int64_t>(locals * locals / 3, 64)
                                                  : std::min<int64_t>(locals * locals / 6, 20);
  universe_->context_->set_price(1 + variables / 10 + for_locals);
  return set();
}

Region Region::simplified() const { return {universe_, coalesced(priced())}; }

isl::set Region::as_tuples(const Names& variables, Work work) const {
  return priced(work).unbind_params(identifiers(*universe_->context_, variables));
}

Region Region::where(const Expr& condition) const {
  if (auto box = box_ ? narrowed(*box_, condition) : std::nullopt) return {universe_, std::move(*box)};
  const isl::set holds = set_where(condition);
  return {universe_, priced().intersect(holds)};
}

Region Region::within(const Exprs& indices, const Exprs& shape) const {
  Exprs bounds;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    // An extent is max(0, ...), and would split the region in two.
    const Expr& extent = shape[axis];
    const bool is_clamped = extent.op() == ir::Op::Max && (extent[0] == Expr(0) || extent[1] == Expr(0));
    bounds.push_back(is_at_most(0, indices[axis]));
    bounds.push_back(is_less(indices[axis], is_clamped ? extent[extent[0] == Expr(0) ? 1 : 0] : extent));
  }
  return where(all_of(bounds));
}

Region Region::operator&(const Region& other) const {
  if (box_ && other.box_) return where(all_of(conditions_of(*other.box_)));
  return {universe_, priced(Work::Plain, &other).intersect(other.set())};
}
Region Region::operator|(const Region& other) const {
  if (other.box_ && (box_ ? is_within(other) : set().n_basic_set() == 0)) return other;
  return Region(universe_, set().unite(other.set())).simplified();
}
Region Region::operator-(const Region& other) const {
  if (box_ && other.box_ && is_within(other)) return universe_->none();
  if (box_ && !other.box_ && other.set().n_basic_set() == 0) return *this;
  return Region(universe_, priced(Work::Plain, &other).subtract(other.set())).simplified();
}

Region Region::without(const Names& variables) const {
  if (box_) {
    Box shadow = *box_;
    for (const std::string& variable : variables) shadow.erase(variable);
    return {universe_, std::move(shadow)};
  }
  return Region(universe_, as_tuples(variables).params()).simplified();
}

Region Region::only(const Names& variables) const { return without(except(this->variables(), variables)); }

Region Region::substitute(const ir::Substitution& values) const {
  if (box_) return Region(universe_, Box()).where(all_of(substituted(conditions_of(*box_), values)));
  Names replaced;
  Names places;
  Exprs equations;
  for (const auto& [variable, value] : values) {
    if (value == Expr::variable(variable)) continue;
    replaced.push_back(variable);
    places.push_back(concat('#', places.size()));
    equations.push_back(is_equal(Expr::variable(places.back()), value));
  }
  if (replaced.empty()) return *this;
  const isl::set placed =
      as_tuples(replaced).intersect(*Space(*universe_->context_, places).where(all_of(equations)));
  return {universe_, placed.params()};
}

Region Region::hull() const {
  return box_ ? *this : Region(universe_, isl::manage(isl_set_simple_hull(priced().copy())));
}

std::vector<Region> Region::pieces() const {
  if (box_) return {*this};
  std::vector<Region> convex;
  isl::manage(isl_set_make_disjoint(simplified().priced(Work::Search).copy()))
      .foreach_basic_set([&](const isl::basic_set& piece) {
        if (!piece.is_empty()) convex.push_back({universe_, piece});
      });
  return convex;
}

bool Region::is_empty() const { return !box_ && priced().is_empty(); }

bool Region::is_box() const {
  return box_ || std::ranges::all_of(variables(), [&](const auto& name) { return is_independent({name}); });
}
bool Region::is_within(const Region& other) const {
  if (box_ && other.box_) return lies_within(*box_, *other.box_);
  return priced(Work::Search, &other).is_subset(other.set());
}
bool Region::operator==(const Region& other) const {
  if (box_ && other.box_) return *box_ == *other.box_;
  return priced(Work::Search, &other).is_equal(other.set());
}

bool Region::is_independent(const Names& variables) const {
  return box_ || (only(variables) & without(variables)).is_within(*this);
}

std::optional<Expr> Region::formula_for(const std::string& variable) const {
  if (const auto range = bounds_of(variable))
    return range->size() == 1 ? std::optional<Expr>(range->first) : std::nullopt;
  const isl::set values = as_tuples({variable}, Work::Search);
  if (!checked(isl_set_is_bounded(values.get())) || !values.is_singleton()) return std::nullopt;
  const std::vector<isl::pw_aff> formulas = ir::affine::split_by_formula(values.lexmin_pw_multi_aff().at(0));
  if (formulas.size() != 1) return std::nullopt;
  return Space(*universe_->context_, {}).expression_for(formulas.front());
}

std::optional<Expr> Region::extent_for(const std::string& variable) const {
  if (const auto range = bounds_of(variable)) return std::max<int64_t>(range->last + 1, 0);
  const isl::set values =
      only({variable}).where(is_at_most(0, Expr::variable(variable))).as_tuples({variable}, Work::Search);
  if (values.is_empty()) return 0;
  if (!checked(isl_set_is_bounded(values.get()))) return std::nullopt;
  const isl::pw_aff extent = isl::manage(isl_set_dim_max(values.copy(), 0)).add_constant(1);
  return ir::max(Space(*universe_->context_, {}).expression_for(extent), 0);
}

Region::Interval Region::interval_of(const std::string& variable) const {
  if (const auto range = bounds_of(variable)) return *range;
  isl::set values = only({variable}).as_tuples({variable});
  unsigned position = 0;
  for (const isl::id& parameter : parameters_of(values)) {
    const isl::val size(values.ctx(), universe_->typical(universe_->context_->meaning_of(parameter)));
    values = isl::manage(isl_set_fix_val(values.release(), isl_dim_param, position++, size.copy()));
  }
  if (values.is_empty()) return {};
  return {ir::affine::integer_of(values.dim_min_val(0)), ir::affine::integer_of(values.dim_max_val(0))};
}

Expr Region::condition(const Region& known) const {
  return Space(*universe_->context_, {}).condition_for(priced(Work::Plain, &known), known.set());
}

ir::Body Region::scan(const Names& order, const Region& known, const ir::Body& body) const {
  const auto is_bounded = [&](const std::string& variable) { return bounds_of(variable).has_value(); };
  if (box_ && std::ranges::all_of(order, is_bounded) && known.is_within(without(order))) {
    ir::Body loops = body;
    for (const std::string& variable : std::views::reverse(order)) {
      const auto [first, last] = *bounds_of(variable);
      loops = first == last
                  ? ir::substitute(std::move(loops), {{variable, first}})
                  : ir::Body{ir::For{
                        .variable = variable, .begin = first, .end = last + 1, .body = std::move(loops)}};
    }
    return loops;
  }
  int64_t nodes = 0;
  ir::visit_expressions(body, [&](const Expr& expr) { nodes += expr.size(); });
  const auto body_at = [&](const ir::Substitution& point) {
    universe_->spend_on_rewriting(nodes);
    return ir::substitute(body, point);
  };
  return ir::affine::scan(Space(*universe_->context_, order), as_tuples(order), known.set(), body_at);
}

ir::Body Region::scan_roughly(const Names& order, const ir::Body& body) const {
  if (box_) return scan(order, universe_->all(), body);
  const isl::set tuples = as_tuples(order);
  if (tuples.n_basic_set() != 1 || tuples.involves_locals() || tuples.is_empty())
    return scan(order, universe_->all(), body);
  Exprs dimensions;
  for (const isl::id& parameter : parameters_of(tuples))
    dimensions.push_back(universe_->context_->meaning_of(parameter));
  for (const Expr& variable : as_variables(order)) dimensions.push_back(variable);

  isl::basic_set shadow;
  tuples.foreach_basic_set([&](const isl::basic_set& convex) { shadow = convex; });
  ir::Body loops = body;
  for (auto depth = static_cast<unsigned>(order.size()); depth-- > 0;) {
    loops = {loop_within(inequalities_of(shadow, dimensions), order[depth], std::move(loops))};
    shadow = isl::manage(isl_basic_set_remove_dims(shadow.release(), isl_dim_set, depth, 1));
  }
  Exprs conditions;
  for (const Expr& inequality : inequalities_of(shadow, dimensions))
    conditions.push_back(is_at_most(0, inequality));
  return {ir::If{all_of(conditions), std::move(loops)}};
}

std::string Region::describe(const Names& axes) const {
  const isl::set tuples = coalesced(as_tuples(axes).gist_params(only({}).set()));
  char* const printed = isl_set_to_str(tuples.get());
  if (printed == nullptr) isl::exception::throw_last_error(tuples.ctx());
  const std::string text = printed;
  std::free(printed);
  return text.substr(text.find('{'));
}

}  // namespace mlc::stur
