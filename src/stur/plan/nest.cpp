#include "stur/plan/nest.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "stur/sets/count.h"
#include "stur/structure/cases.h"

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
      for (const Expr& bound : conjuncts_of(nest.region.condition(nest.region.without({variable})))) {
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
  return contains(formula, ir::Op::Divide) || contains(formula, ir::Op::Modulo);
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

/// A symmetric result is best read with its indices in the order of the reader's axes: that is along its
/// rows, and where the reader shares the symmetry it meets only unique elements.
Term reading_in_order(const Model& model, const Node& reader, Term term) {
  const auto place = [&](const Expr& index) { return std::ranges::find(reader.axes, index.name()); };
  const auto in_order = [&](const Expr& load) {
    if (load.op() != ir::Op::Load) return load;
    const Node& node = model.node(load.name());
    Exprs indices = load.operands();
    for (const Group& group : node.groups) {
      if (node.is_input || !node.copies.empty() || group.sign != 1) continue;
      Exprs grouped;
      for (const size_t axis : group.axes) grouped.push_back(indices[axis]);
      std::ranges::stable_sort(grouped, {}, place);
      for (size_t member = 0; member < grouped.size(); ++member)
        indices[group.axes[member]] = grouped[member];
    }
    return load.with_operands(indices);
  };
  for (Expr& factor : term.factors) factor = ir::rewrite(factor, in_order);
  return term;
}

/// Terms that sum nothing and share a region become one, which takes one pass over the result.
Terms with_pointwise_merged(const Terms& terms, ir::Type type) {
  const auto is_pointwise = [](const Term& term) { return term.summed.empty() && term.guards.empty(); };
  Terms merged;
  for (const Term& term : terms) {
    const auto same = std::ranges::find_if(merged, [&](const Term& other) {
      constexpr double kLongestSum = 64;
      return is_pointwise(term) && is_pointwise(other) && operations_in(other.value(type)) < kLongestSum &&
             other.region == term.region;
    });
    if (same == merged.end()) {
      merged.push_back(term);
    } else {
      *same = {.region = term.region, .factors = {same->value(type) + term.value(type)}};
    }
  }
  return merged;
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

Nest skewed(Nest nest) {
  for (const std::string& variable : Names(nest.summed)) {
    const Nest straight = nest;
    const Expr next = Expr::variable(variable + ".skewed");
    for (const Expr& load : loads_in(straight.factors)) {
      for (const Expr& index : load.operands()) {
        if (common(names_in({index}), nest.spatial).empty() || !nest.region.universe().is_affine(index))
          continue;
        const auto value = solve_for(variable, is_equal(index, next));
        if (!value) continue;
        Nest candidate = straight.substitute(
            {{variable, ir::substitute(*value->begin, {{next.name(), Expr::variable(variable)}})}});
        if (candidate.region.interval_of(variable).size() < nest.region.interval_of(variable).size())
          nest = std::move(candidate);
      }
    }
  }
  return nest;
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

std::vector<Nest> nests_of(const Model& model, const Node& node, Terms terms) {
  for (Term& term : terms) term = reading_in_order(model, node, term);
  std::vector<Nest> nests;
  for (Term& term : with_pointwise_merged(terms, model.type)) {
    term.region = term.region & node.unique;
    Terms parts = resolve_reads(model, term);
    if (node.update == ir::Update::Max) {
      // A structural zero may be the greatest.
      for (const Term& part : parts) term.region = term.region - part.region;
      const Names guarded = common(term.summed, names_in(term.guards));
      parts.push_back({guarded, term.region.without(except(term.summed, guarded)), term.guards, 0});
    }
    for (const Term& part : parts)
      std::ranges::move(nests_of(part, node.name, node.axes), std::back_inserter(nests));
  }
  for (Nest& nest : nests) nest.update = node.update;
  return nests;
}

double count_operations(const std::vector<Nest>& nests, ir::Type type) {
  double operations = 0;
  std::optional<Region> written;
  for (const Nest& nest : nests) {
    const bool adds = !nest.summed.empty() || (written && !(*written & nest.covered).is_empty());
    operations += (operations_in(nest.value(type)) + (adds ? 1 : 0)) *
                  count_points(nest.region, nest.variables(), nest.guards, kCloseCount);
    written = written ? *written | nest.covered : nest.covered;
  }
  return operations;
}

}  // namespace mlc::stur
