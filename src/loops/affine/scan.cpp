#include "loops/affine/scan.h"

#include "loops/affine/coalesce.h"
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
      body = joined(std::move(body), read(children.at(child), values));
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
      body.emplace_back(If{negation_of(condition), read(branch.else_node(), values)});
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

/// `order` maps the points of each statement to their place in the space.
isl::ast_node syntax_tree(const Space& space, const isl::union_map& order, const isl::set& known) {
  // Separation gives each piece of a union loops of its own, in place of guards in shared ones.
  const isl::set levels = isl::set(space.context().get(), "{ separate[level] }");
  isl_map* options = isl_map_from_domain_and_range(space.universe().release(), levels.copy());
  isl_ast_build* build = isl_ast_build_from_context(known.params().release());
  build = isl_ast_build_set_iterators(build, space.names().list().release());
  build = isl_ast_build_set_options(build, isl_union_map_from_map(options));
  return isl::manage(build).node_from_schedule_map(order);
}

/// A statement for each convex piece, since isl coalesces only the points of one statement.
isl::union_map order_by_pieces(const isl::set& domain) {
  isl::union_map order = isl::union_map::empty(domain.ctx());
  int count = 0;
  isl::manage(isl_set_make_disjoint(isl_set_compute_divs(domain.copy())))
      .foreach_basic_set([&](const isl::basic_set& piece) {
        order = order.unite(isl::set(piece).identity().set_domain_tuple(concat("piece", count++)));
      });
  return order;
}

/// Whether the tree visits each point of the domain once, and no other.
bool visits_exactly(const Space& space, const isl::ast_node& tree, const isl::set& domain,
                    const isl::set& known) {
  const BodyMaker mark = [&](const Substitution& point) {
    Store store{"visited"};
    for (const std::string& variable : space.variables()) store.indices.push_back(point.at(variable));
    return Body{store};
  };
  const Body loops = LoopReader(space, mark).read(tree, {});
  isl::set visited = isl::set::empty(domain.space());
  for (const Access& nest : accesses_in(loops)) {
    const isl::set points =
        set_of(space.context(), elements_of(nest), false)->intersect_params(known.params());
    if (!points.is_disjoint(visited)) return false;
    visited = visited.unite(points);
  }
  return visited.is_equal(domain);
}

}  // namespace

Body scan(const Space& space, const isl::set& points, const isl::set& known, const BodyMaker& body_at) {
  const isl::set domain = coalesced(points.intersect_params(known.params()).detect_equalities());
  if (domain.is_empty()) return {};
  if (!checked(isl_set_is_bounded(domain.get()))) {
    throw Failure(Cause::InvalidExpression,
                  concat("one of ", join(space.variables(), ", "), " has no bound"));
  }

  // isl coalesces unions as it builds the tree, and so may add points; see coalesce.h. A convex set becomes a
  // union where its local variables have no single formula.
  const auto is_union = [](const isl::set& set) {
    return isl::manage(isl_set_compute_divs(set.copy())).n_basic_set() > 1;
  };
  isl::ast_node tree = syntax_tree(space, domain.identity().set_domain_tuple("point"), known);
  if ((is_union(domain) || is_union(known)) && !visits_exactly(space, tree, domain, known)) {
    tree = syntax_tree(space, order_by_pieces(domain), known);
    if (!visits_exactly(space, tree, domain, known)) {
      isl::exception::throw_invalid("no loops visit just these points", __FILE__, __LINE__);
    }
  }
  return LoopReader(space, body_at).read(tree, {});
}

}  // namespace mlc::ir::affine
