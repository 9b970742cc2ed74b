#include "loops/schedule/band.h"

#include <algorithm>
#include <utility>

#include "loops/affine/dependence.h"
#include "loops/affine/solver.h"
#include "loops/ir/print.h"
#include "loops/ir/simplify.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Refuses the step if an expression is to be evaluated at other times, while `body` changes its value.
void require_steady(const Expr& expr, const Body& body) {
  for (const std::string& array : arrays_read({If{expr}})) {
    if (!arrays_written(body).contains(array)) continue;
    refuse_step(concat(excerpt_of(expr), " steers the loops, and reads '", array, "', which they write"));
  }
}

/// The minimum or maximum of the bounds, less those that the others imply.
Expr tightest_of(const std::vector<Expr>& bounds, Op op, const Place& place) {
  std::vector<Expr> parts;
  for (const Expr& bound : bounds) {
    for (const Expr& part : operands_of(op, simplify(bound, place.facts))) {
      if (std::ranges::count(parts, part) == 0) parts.push_back(part);
    }
  }
  for (size_t last = parts.size(); last-- > 0 && parts.size() > 1;) {
    std::vector<Expr> others = parts;
    std::erase(others, parts[last]);
    const Expr rest = joined_by(op, others);
    const Expr is_looser = op == Op::Max ? is_at_most(parts[last], rest) : is_at_most(rest, parts[last]);
    if (unproven({is_looser}, place).empty()) parts = others;
  }
  return joined_by(op, parts);
}

Names without(Names names, const std::string& name) {
  std::erase(names, name);
  return names;
}

}  // namespace

Names Band::variables() const {
  Names names;
  for (const For& loop : loops) names.push_back(loop.variable);
  return names;
}

For Band::assembled() const {
  Body nest = guarded(guards, body);
  for (auto header = loops.rbegin(); header != loops.rend(); ++header) {
    For loop = *header;
    loop.body = std::exchange(nest, {});
    nest.emplace_back(std::move(loop));
  }
  return std::move(*nest.front().as<For>());
}

Band band_of(For nest, size_t depth) {
  Band band;
  band.body.emplace_back(std::move(nest));
  while (band.loops.size() < depth) {
    Stmt stmt = std::move(band.body.front());
    band.body = std::exchange(*body_of(stmt), {});
    if (const auto* branch = stmt.as<If>()) band.guards.push_back(branch->condition);
    const For* loop = stmt.as<For>();
    if (!loop) continue;
    if (loop->kind == LoopKind::Contraction) stmt.as<For>()->kind = LoopKind::Serial;
    if (!band.guards.empty() && !has_plain_bounds(*loop)) {
      refuse_step(concat("loop '", loop->variable,
                         "' reads its bounds, and so cannot leave the condition around it"));
    }
    band.loops.push_back(*loop);
  }
  for (const Expr& guard : band.guards) require_steady(guard, band.body);
  for (const For& loop : band.loops) {
    require_steady(loop.begin, band.body);
    require_steady(loop.end, band.body);
  }
  return band;
}

Body in_new_variables(const Body& body, const Substitution& values, const Names& variables,
                      const Place& place) {
  // The new variables follow from the old ones, and from the loops around them that moved their bounds.
  std::set<Expr> sources;
  for (const auto& [name, value] : values) {
    sources.insert(Expr::variable(name));
    for (const For* outer : place.loops) {
      if (mentions(value, outer->variable)) sources.insert(Expr::variable(outer->variable));
    }
  }
  Body changed = substitute(body, values);
  const std::vector<Store*> new_stores = statements_in<Store>(changed);
  for (size_t number = 0; const Store* store : statements_in<Store>(body)) {
    std::vector<Expr>& determined = new_stores[number++]->determined = store->determined;
    const std::vector<Expr> known = joined(store->indices, determined);
    std::erase_if(determined, [&](const Expr& variable) {
      return variable.op() != Op::Variable || values.contains(variable.name());
    });
    if (!std::ranges::includes(std::set(known.begin(), known.end()), sources)) continue;
    for (const std::string& variable : variables) determined.push_back(Expr::variable(variable));
  }
  return changed;
}

void set_bounds(For& loop, const Bounds& bounds, const Place& place) {
  if (bounds.begins.empty() || bounds.ends.empty()) {
    refuse_step(
        concat("the bounds of loop '", loop.variable, "' are not affine, so it has none in its new place"));
  }
  loop.begin = tightest_of(bounds.begins, Op::Max, place);
  loop.end = tightest_of(bounds.ends, Op::Min, place);
}

Conditions unproven(const Conditions& conditions, const Place& place) {
  Conditions rest = conditions;
  std::erase_if(rest, [&](const Expr& condition) {
    return simplify(condition, place.facts) == truth(true) || implies(place.known, condition);
  });
  return rest;
}

Body guarded(const Conditions& conditions, Body body) {
  for (auto condition = conditions.rbegin(); condition != conditions.rend(); ++condition) {
    If branch{*condition, std::exchange(body, {})};
    body.emplace_back(std::move(branch));
  }
  return body;
}

void check_fission(const Body& copies, const Place& place) {
  for (size_t later = 1; later < copies.size(); ++later) {
    if (const auto* branch = copies[later].as<If>()) require_steady(branch->condition, copies);
    const For* loop = copies[later].as<For>();
    if (!loop) continue;
    require_steady(loop->begin, copies);
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (const Dependence dependence =
              dependence_against_fission(*copies[earlier].as<For>(), *loop, place.known)) {
        refuse_step(concat("the statements in loop '", loop->variable,
                           "' cannot be given loops of their own: ", *dependence));
      }
    }
  }
}

std::vector<Names> chains_in(const Stmt& stmt, const Names& names, const TensorLoops& tensor) {
  if (!body_of(stmt) || (stmt.as<Block>() && !stmt.as<Block>()->name.empty())) return {};
  const Names own = stmt.as<For>() ? Names{tensor.name_of(*stmt.as<For>())} : Names();
  const Names rest = own.empty() ? names : without(names, own.front());
  if (rest.empty()) return {own};
  std::vector<Names> chains;
  for (const Stmt& child : *body_of(stmt)) {
    for (const Names& inner : chains_in(child, rest, tensor)) chains.push_back(joined(own, inner));
  }
  return chains;
}

Body isolate_chains(Stmt stmt, const Names& names, const TensorLoops& tensor, const Place& place) {
  if (chains_in(stmt, names, tensor).empty()) return {std::move(stmt)};
  if (const auto* block = stmt.as<Block>(); block && !block->locals.empty()) {
    refuse_step(
        concat("'", block->locals.front().name, "' is computed between these loops; move them first"));
  }
  const Names rest = stmt.as<For>() ? without(names, tensor.name_of(*stmt.as<For>())) : names;
  if (rest.empty()) return {std::move(stmt)};

  Body copies;
  bool is_last_a_chain = true;
  for (Stmt& child : std::exchange(*body_of(stmt), {})) {
    for (Stmt& piece : isolate_chains(std::move(child), rest, tensor, place.inside(stmt))) {
      const bool is_chain = !chains_in(piece, rest, tensor).empty();
      if (is_chain || is_last_a_chain) copies.push_back(stmt);
      body_of(copies.back())->push_back(std::move(piece));
      is_last_a_chain = is_chain;
    }
  }
  check_fission(copies, place);
  return copies;
}

}  // namespace mlc::ir
