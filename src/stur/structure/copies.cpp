#include "stur/structure/copies.h"

#include <algorithm>

#include "stur/structure/cases.h"

namespace mlc::stur {
namespace {

/// The factor by which a value exceeds the same value at other indices. Absent if none is known.
using Ratio = std::optional<double>;

Ratio ratio_of_load(const Model& model, const Expr& load, const Expr& moved, const Region& region) {
  const Node& node = model.node(load.name());
  for (const Copy& copy : node.copies) {
    Exprs same;
    for (size_t axis = 0; axis < node.axes.size(); ++axis) {
      same.push_back(
          is_equal(ir::substitute(copy.source[axis], pairing(node.axes, load.operands())), moved[axis]));
    }
    if (region.is_within(node.at(copy.region, load.operands()).where(all_of(same)))) return copy.coefficient;
  }
  return std::nullopt;
}

Ratio ratio_of(const Model& model, const Expr& value, const ir::Substitution& move, const Region& region) {
  const Expr moved = ir::substitute(value, move);
  if (moved == value) return 1;
  if (value.op() == ir::Op::Load) return ratio_of_load(model, value, moved, region);
  const Ratio last = ratio_of(model, value.operands().back(), move, region);
  if (value.operands().size() == 1 && value.op() != ir::Op::Negate) return last == 1 ? last : std::nullopt;
  const Ratio first = value.operands().size() == 1 ? last : ratio_of(model, value[0], move, region);
  if (!first || !last) return std::nullopt;
  if (value.op() == ir::Op::Multiply) return *first * *last;
  if (value.op() == ir::Op::Divide) return *last == 0 ? std::nullopt : Ratio(*first / *last);
  // A negative factor turns the greater of two into the lesser.
  const bool is_linear = value.op() == ir::Op::Add || value.op() == ir::Op::Negate;
  return first == last && (is_linear || *first > 0) ? first : std::nullopt;
}

/// The one ratio of all terms between the elements in `region` and their sources.
Ratio ratio_of_rule(const Model& model, const Node& node, const ir::Substitution& move,
                    const Region& region) {
  Ratio shared;
  for (const Term& term : node.terms) {
    const Region support = support_of(model, term);
    const Region live = region & support;
    if (live != (region & support.substitute(move))) return std::nullopt;
    if (live.is_empty()) continue;
    const Ratio ratio = ratio_of(model, term.value(model.type), move, live);
    if (!ratio || (shared && shared != ratio) || substituted(term.guards, move) != term.guards)
      return std::nullopt;
    shared = ratio;
  }
  return shared;
}

/// What a copy of the loaded tensor does to the result's axes. Absent if it involves other variables.
std::optional<ir::Substitution> move_for(const Model& model, const Node& node, const Expr& load,
                                         const Copy& copy) {
  const Exprs sources = substituted(copy.source, pairing(model.node(load.name()).axes, load.operands()));
  const Names known = joined(node.axes, model.universe.symbols());
  ir::Substitution move;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    if (sources[axis] == load[axis]) continue;
    if (!has(node.axes, load[axis].name()) || !except(names_in({sources[axis]}), known).empty())
      return std::nullopt;
    move[load[axis].name()] = sources[axis];
  }
  return move;
}

}  // namespace

std::vector<Copy> inherit_copies(const Model& model, const Node& node) {
  std::vector<Copy> copies;
  Region unique = node.nonzero;
  for (const Term& term : node.terms) {
    for (const Expr& load : loads_in(term.factors)) {
      const Node& read = model.node(load.name());
      for (const Copy& copy : read.copies) {
        const auto move = move_for(model, node, load, copy);
        if (!move) continue;
        const Region region = unique & read.at(copy.region, load.operands()).only(node.axes);
        const Region rest = unique - region;
        if (region.is_empty() || !region.is_within(rest.substitute(*move))) continue;
        if (const Ratio ratio = ratio_of_rule(model, node, *move, region)) {
          copies.push_back({region, substituted(as_variables(node.axes), *move), *ratio});
          unique = rest;
        }
      }
    }
  }
  return copies;
}

}  // namespace mlc::stur
