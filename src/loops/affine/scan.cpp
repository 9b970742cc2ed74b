#include "loops/affine/scan.h"

#include <iterator>

#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir::affine {
namespace {

/// Turns isl's syntax tree into statements.
class LoopReader {
 public:
  LoopReader(const Space& space, const BodyMaker& body_at) : space_(space), body_at_(body_at) {}

  /// `values` has the variables of isl's loops that are not the variables of ours.
  Body read(const isl::ast_node& node, const Substitution& values) const {
    if (node.isa<isl::ast_node_for>()) return read_loop(node.as<isl::ast_node_for>(), values);
    if (node.isa<isl::ast_node_if>()) return read_branch(node.as<isl::ast_node_if>(), values);
    if (node.isa<isl::ast_node_user>()) return read_point(node.as<isl::ast_node_user>(), values);
    Body body;
    const isl::ast_node_list children = node.as<isl::ast_node_block>().children();
    for (int child = 0; child < static_cast<int>(children.size()); ++child) {
      std::ranges::move(read(children.at(child), values), std::back_inserter(body));
    }
    return body;
  }

 private:
  Expr expression(const isl::ast_expr& expr, const Substitution& values) const {
    return substitute(expression_for(space_.context(), expr), values);
  }

  Body read_loop(const isl::ast_node_for& loop, Substitution values) const {
    const Expr variable = expression_for(space_.context(), loop.iterator());
    Expr begin = expression(loop.init(), values);
    if (loop.is_degenerate()) {
      values[variable.name()] = begin;
      return read(loop.body(), values);
    }
    if (!loop.cond().isa<isl::ast_expr_op>()) {
      throw Failure(Cause::InvalidExpression, concat("'", variable.name(), "' has no upper bound"));
    }
    Expr end = expression(loop.cond().as<isl::ast_expr_op>().arg(1), values);
    if (loop.cond().as<isl::ast_expr_op>().isa<isl::ast_expr_op_le>()) end = one_past(end);
    const int64_t stride = expression(loop.inc(), values).integer();
    if (stride != 1) {
      values[variable.name()] = variable * stride + begin;
      end = (end - begin + (stride - 1)) / stride;
      begin = 0;
    }
    return {For{.variable = variable.name(), .begin = begin, .end = end, .body = read(loop.body(), values)}};
  }

  static Expr one_past(const Expr& last) {
    if (last.op() == Op::Min) return min(one_past(last[0]), one_past(last[1]));
    if (last.op() == Op::Subtract && last[1].as_integer()) return last[0] - (last[1] - 1);
    return last + 1;
  }

  Body read_branch(const isl::ast_node_if& branch, const Substitution& values) const {
    const Expr condition = expression(branch.cond(), values);
    Body body = {If{condition, read(branch.then_node(), values)}};
    if (branch.has_else_node()) {
      body.emplace_back(If{Expr::apply(Op::Not, {condition}), read(branch.else_node(), values)});
    }
    return body;
  }

  Body read_point(const isl::ast_node_user& statement, const Substitution& values) const {
    const auto call = statement.expr().as<isl::ast_expr_op>();
    Substitution point;
    int argument = 1;
    for (const std::string& variable : space_.variables()) {
      point[variable] = expression(call.arg(argument++), values);
    }
    return body_at_(point);
  }

  const Space& space_;
  const BodyMaker& body_at_;
};

}  // namespace

Body scan(const Space& space, const isl::set& points, const isl::set& known, const BodyMaker& body_at) {
  const isl::ctx context = space.context().get();
  const isl::set domain = points.intersect_params(known.params()).detect_equalities().coalesce();
  if (domain.is_empty()) return {};
  if (!checked(isl_set_is_bounded(domain.get()))) {
    throw Failure(Cause::InvalidExpression,
                  concat("one of ", join(space.variables(), ", "), " has no bound"));
  }

  isl::id_list names(context, 0);
  for (const std::string& variable : space.variables()) {
    names = names.add(space.context().parameter_for(Expr::variable(variable)));
  }
  // Separation gives each piece of a union loops of its own, in place of guards in shared ones.
  const isl::set levels = isl::set(context, "{ separate[level] }");
  isl_map* options = isl_map_from_domain_and_range(space.universe().release(), levels.copy());
  isl_ast_build* build = isl_ast_build_from_context(known.params().release());
  build = isl_ast_build_set_iterators(build, names.release());
  build = isl_ast_build_set_options(build, isl_union_map_from_map(options));

  const isl::map order = domain.identity().set_domain_tuple("point");
  return LoopReader(space, body_at).read(isl::manage(build).node_from_schedule_map(order), {});
}

}  // namespace mlc::ir::affine
