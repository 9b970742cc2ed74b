#include "stur/plan/nest.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "stur/sets/count.h"

namespace mlc::stur {
namespace {

Exprs simplified(Exprs exprs) {
  for (Expr& expr : exprs) expr = ir::simplify(expr);
  return exprs;
}

void eliminate(Nest& nest, const std::string& variable, const Expr& value) {
  nest.target = simplified(substituted(nest.target, {{variable, value}}));
  nest.factors = simplified(substituted(nest.factors, {{variable, value}}));
  nest.guards = substituted(nest.guards, {{variable, value}});
  nest.region = nest.region.without({variable});
  std::erase(nest.spatial, variable);
  std::erase(nest.summed, variable);
}

/// Finds a guard such as `p = r * (r + 1) / 2 + c`, and drops `p`. What the region asks of `p` becomes a
/// guard.
bool apply_binding(Nest& nest, const Names& candidates) {
  for (size_t index = 0; index < nest.guards.size(); ++index) {
    const Expr guard = nest.guards[index];
    for (size_t side = 0; guard.op() == ir::Op::Equal && side < 2; ++side) {
      const std::string variable = guard[side].name();
      if (!has(candidates, variable) || ir::mentions(guard[1 - side], variable)) continue;
      nest.guards.erase(nest.guards.begin() + static_cast<ptrdiff_t>(index));
      for (const Expr& bound :
           operands_of(ir::Op::And, nest.region.condition(nest.region.without({variable})))) {
        nest.guards.push_back(bound);
      }
      nest.scatters |= has(nest.spatial, variable);
      eliminate(nest, variable, guard[1 - side]);
      return true;
    }
  }
  return false;
}

bool divides(const Expr& formula) {
  bool found = false;
  ir::visit(formula,
            [&](const Expr& node) { found |= node.op() == ir::Op::Divide || node.op() == ir::Op::Modulo; });
  return found;
}

/// Of `r = 2 * c` it is `r` that goes, and of `s = 64 * j + k` it is `s`, so that indices stay linear.
void apply_equations(Nest& nest, Names candidates, const Names& hidden) {
  const auto formula_for = [&](const std::string& variable) {
    return nest.region.without(hidden).formula_for(variable);
  };
  std::erase_if(candidates, [&](const std::string& variable) { return !formula_for(variable); });
  std::ranges::reverse(candidates);
  std::ranges::stable_sort(candidates, std::greater(), [&](const std::string& variable) {
    return nest.region.interval_of(variable).size();
  });
  Names divided;
  for (const std::string& variable : candidates) {
    const auto formula = formula_for(variable);
    if (formula && divides(*formula)) divided.push_back(variable);
    if (formula && !divides(*formula)) eliminate(nest, variable, *formula);
  }
  for (const std::string& variable : divided) {
    if (const auto formula = formula_for(variable)) eliminate(nest, variable, *formula);
  }
}

}  // namespace

Nest Nest::substitute(const ir::Substitution& values) const {
  Nest nest = *this;
  static_cast<Term&>(nest) = Term::substitute(values);
  nest.factors = simplified(nest.factors);
  nest.target = simplified(substituted(target, values));
  return nest;
}

double Nest::points() const { return count_points(region, variables(), guards); }

double Nest::run_of(const std::string& variable) const {
  return count_points(region, variables()) /
         std::max(1.0, count_points(region, except(variables(), {variable})));
}

std::vector<Nest> nests_of(const Term& term, const std::string& array, const Names& axes) {
  std::vector<Nest> nests;
  for (const Region& piece : term.region.pieces()) {
    Nest& nest = nests.emplace_back(Nest{term, array, as_variables(axes), axes, piece.only(axes)});
    nest.region = piece;
    while (apply_binding(nest, nest.summed) || apply_binding(nest, nest.spatial)) continue;
    apply_equations(nest, nest.summed, {});
    apply_equations(nest, nest.spatial, nest.summed);
    std::erase_if(nest.guards, [&](const Expr& guard) {
      return piece.universe().symbols().empty() && holds_throughout(guard, nest.region);
    });
  }
  return nests;
}

}  // namespace mlc::stur
