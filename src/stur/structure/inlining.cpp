#include "stur/structure/inlining.h"

#include <algorithm>

namespace mlc::stur {
namespace {

constexpr size_t kMostInlinedTerms = 16;
constexpr size_t kMostInlinedVariables = 12;
constexpr double kMostInlinedOperations = 32;

bool is_element_of(const Node& node, const Expr& value) {
  return value.op() == ir::Op::Load && value.name() == node.name;
}

/// An element of the producer as one expression, if it needs no sum and no condition.
std::optional<Expr> pointwise_value(const Model& model, const Node& producer, const Terms& definition) {
  const auto is_pointwise = [&](const Term& term) {
    return term.summed.empty() && term.guards.empty() && term.region == model.box_of(producer);
  };
  return std::ranges::all_of(definition, is_pointwise) ? std::optional(sum_of(definition, model.type))
                                                       : std::nullopt;
}

/// `outer` times `inner`, whose axes become `indices`, and whose summed variables get names of their own.
Term product_of(Term outer, const Term& inner, const Node& producer, const Exprs& indices,
                const Names& taken) {
  ir::Substitution values = pairing(producer.axes, indices);
  for (const std::string& variable : inner.summed) {
    std::string name = variable;
    while (has(taken, name) || has(outer.summed, name)) name += '_';
    outer.summed.push_back(name);
    values[variable] = Expr::variable(name);
  }
  const Term placed = inner.substitute(values);
  outer.region = outer.region & placed.region;
  outer.guards.insert(outer.guards.end(), placed.guards.begin(), placed.guards.end());
  outer.coefficient *= placed.coefficient;
  outer.factors.insert(outer.factors.end(), placed.factors.begin(), placed.factors.end());
  return outer;
}

}  // namespace

Names tensors_read_by(const Terms& terms) {
  Names tensors;
  for (const Term& term : terms) {
    term.region.universe().spend_on_reading(term.count_nodes());
    for (const Expr& load : loads_in(term.factors)) tensors = joined(std::move(tensors), {load.name()});
  }
  return tensors;
}

std::optional<Terms> inline_into(const Model& model, const Node& consumer, const Terms& terms,
                                 const Node& producer, const Terms& definition, Sums sums) {
  const Names taken = joined(consumer.axes, model.program.symbols);
  Terms pending(terms.rbegin(), terms.rend());
  Terms inlined;
  while (!pending.empty()) {
    Term term = std::move(pending.back());
    pending.pop_back();
    const auto use = std::ranges::find_if(
        term.factors, [&](const Expr& factor) { return is_element_of(producer, factor); });
    if (use != term.factors.end() && (sums == Sums::MultipliedOut || definition.size() == 1)) {
      const Exprs indices = use->operands();
      term.factors.erase(use);
      for (auto inner = definition.rbegin(); inner != definition.rend(); ++inner) {
        pending.push_back(product_of(term, *inner, producer, indices, taken));
      }
      if (pending.size() + inlined.size() > std::max(kMostInlinedTerms, terms.size())) return std::nullopt;
      continue;
    }
    if (has(tensors_read_by({term}), producer.name)) {
      const std::optional<Expr> value = pointwise_value(model, producer, definition);
      if (!value) return std::nullopt;
      for (Expr& factor : term.factors) {
        factor = ir::rewrite(factor, [&](const Expr& node) {
          return is_element_of(producer, node)
                     ? ir::substitute(*value, pairing(producer.axes, node.operands()))
                     : node;
        });
      }
    }
    if (consumer.axes.size() + term.summed.size() > kMostInlinedVariables ||
        operations_in(term.value(model.type)) > kMostInlinedOperations) {
      return std::nullopt;
    }
    inlined.push_back(std::move(term));
  }
  return inlined;
}

}  // namespace mlc::stur
