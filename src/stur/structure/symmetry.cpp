#include "stur/structure/symmetry.h"

#include <algorithm>

namespace mlc::stur {
namespace {

/// Every order of the summed variables is tried, if there are no more than this.
constexpr size_t kMostPermutedVariables = 5;

bool by_hash(const Expr& left, const Expr& right) { return left.hash() < right.hash(); }

/// Sorts the indices in each group of the load's tensor. That may flip `sign`; without one, skew groups stay.
Expr with_sorted_indices(const Model& model, const Expr& load, double* sign) {
  Exprs indices = load.operands();
  for (const Group& group : model.node(load.name()).groups) {
    if (group.sign != 1 && sign == nullptr) continue;
    for (size_t first = 0; first < group.axes.size(); ++first) {
      for (size_t second = first + 1; second < group.axes.size(); ++second) {
        if (!by_hash(indices[group.axes[second]], indices[group.axes[first]])) continue;
        std::swap(indices[group.axes[first]], indices[group.axes[second]]);
        if (sign != nullptr) *sign *= group.sign;
      }
    }
  }
  return load.with_operands(indices);
}

/// One form for expressions that differ only by commutation and by the symmetry of the tensors that they
/// read.
Expr canonical(const Model& model, const Expr& expr) {
  using enum ir::Op;
  const ir::Op op = expr.op();
  if (op == Load) return with_sorted_indices(model, expr, nullptr);
  if (expr.operands().empty()) return expr;
  Exprs operands = op == Add || op == Multiply ? operands_of(op, expr) : expr.operands();
  for (Expr& operand : operands) operand = canonical(model, operand);
  if (op != Add && op != Multiply && op != Equal && op != NotEqual) return expr.with_operands(operands);
  std::ranges::sort(operands, by_hash);
  return joined_by(op, operands);
}

/// All of a term but its region.
struct Signature {
  double coefficient = 1;
  Exprs parts;

  bool operator==(const Signature&) const = default;
};

Signature signature_of(const Model& model, const Term& term, const ir::Substitution& renaming) {
  // Once to rename, and once to sort.
  model.universe.spend_on_rewriting(2 * term.count_nodes());
  Signature signature{.coefficient = term.coefficient};
  for (const Expr& factor : substituted(term.factors, renaming)) {
    signature.parts.push_back(factor.op() == ir::Op::Load
                                  ? with_sorted_indices(model, factor, &signature.coefficient)
                                  : canonical(model, factor));
  }
  for (const Expr& guard : substituted(term.guards, renaming))
    signature.parts.push_back(canonical(model, guard));
  std::ranges::sort(signature.parts, by_hash);
  return signature;
}

/// Whether `swap` turns one term into `sign` times the other, for some pairing of their summed variables.
bool becomes(const Model& model, const Term& from, const Term& to, const ir::Substitution& swap,
             double sign) {
  if (from.summed.size() != to.summed.size() || std::abs(from.coefficient) != std::abs(to.coefficient) ||
      from.count_nodes() != to.count_nodes()) {
    return false;
  }
  // Most terms differ even with all their summed variables taken for one.
  const ir::Substitution merged = pairing(to.summed, Exprs(to.summed.size(), Expr::variable("#")));
  ir::Substitution merged_and_swapped = pairing(from.summed, Exprs(to.summed.size(), Expr::variable("#")));
  merged_and_swapped.insert(swap.begin(), swap.end());
  if (signature_of(model, from, merged_and_swapped).parts != signature_of(model, to, merged).parts)
    return false;

  Signature wanted = signature_of(model, to, {});
  wanted.coefficient *= sign;
  Names order = to.summed;
  do {
    ir::Substitution renaming = pairing(from.summed, as_variables(order));
    renaming.insert(swap.begin(), swap.end());
    if (signature_of(model, from, renaming) == wanted && from.region.substitute(renaming) == to.region)
      return true;
    std::ranges::next_permutation(order);
  } while (order != to.summed && order.size() <= kMostPermutedVariables);
  return false;
}

bool permutes_terms(const Model& model, const Terms& terms, const ir::Substitution& swap, double sign) {
  std::vector<const Term*> unmatched;
  for (const Term& term : terms) unmatched.push_back(&term);
  for (const Term& term : terms) {
    const auto image = std::ranges::find_if(
        unmatched, [&](const Term* other) { return becomes(model, term, *other, swap, sign); });
    if (image == unmatched.end()) return false;
    unmatched.erase(image);
  }
  return true;
}

/// Whether each element of an input has the same source as its mirror image.
bool permutes_copies(const Node& input, const ir::Substitution& swap, double sign) {
  std::vector<Copy> pieces = input.copies;
  pieces.push_back({input.unique, as_variables(input.axes)});
  for (const Copy& mirrored : pieces) {
    const Region image = mirrored.region.substitute(swap);
    for (const Copy& piece : pieces) {
      const Region both = piece.region & image;
      if (both.is_empty()) continue;
      Exprs same;
      for (size_t axis = 0; axis < input.axes.size(); ++axis) {
        same.push_back(is_equal(piece.source[axis], ir::substitute(mirrored.source[axis], swap)));
      }
      if (piece.coefficient != sign * mirrored.coefficient || both.where(all_of(same)) != both) return false;
    }
  }
  return true;
}

/// 1 or -1, or 0 if the tensor has no symmetry in these axes.
double sign_of_swap(const Model& model, const Node& node, const std::vector<Terms>& forms, size_t first,
                    size_t second) {
  const Expr left = Expr::variable(node.axes[first]);
  const Expr right = Expr::variable(node.axes[second]);
  const ir::Substitution swap = {{left.name(), right}, {right.name(), left}};
  if (node.shape[first] != node.shape[second] || node.nonzero.substitute(swap) != node.nonzero) return 0;
  if (node.nonzero.where(is_less(left, right)).is_empty()) return 1;
  for (const double sign : {1.0, -1.0}) {
    const auto permutes = [&](const Terms& terms) { return permutes_terms(model, terms, swap, sign); };
    if (node.is_input ? permutes_copies(node, swap, sign) : std::ranges::any_of(forms, permutes)) return sign;
  }
  return 0;
}

}  // namespace

/// Swaps with one axis generate all permutations of a group, so that rank 6 takes 5 tests rather than 720.
std::vector<Group> find_groups(const Model& model, const Node& node, const std::vector<Terms>& forms) {
  std::vector<Group> groups;
  for (size_t axis = 0; axis < node.axes.size(); ++axis) {
    const auto joins = [&](Group& group) {
      const double sign = sign_of_swap(model, node, forms, group.axes.front(), axis);
      if (sign == 0 || (group.axes.size() > 1 && sign != group.sign)) return false;
      group.axes.push_back(axis);
      group.sign = sign;
      return true;
    };
    if (std::ranges::none_of(groups, joins)) groups.push_back({.axes = {axis}});
  }
  std::erase_if(groups, [](const Group& group) { return group.axes.size() == 1; });
  return groups;
}

/// Frees one axis after the other, from the last. An index that is out of order is inserted among those
/// before it, which still ascend. That takes r (r - 1) / 2 copies rather than r!, and all but the first few
/// move whole rows.
std::vector<Copy> copies_for_groups(const Node& node) {
  std::vector<Group> groups = node.groups;
  std::vector<Copy> copies;
  while (!groups.empty()) {
    std::ranges::sort(groups, {}, [](const Group& group) { return group.axes.back(); });
    const Names axes = axes_of(node, groups.back());
    const double sign = groups.back().sign;
    groups.back().axes.pop_back();
    Region region = node.nonzero;
    for (const Group& group : groups) region = ascending(region, axes_of(node, group), group.sign);
    if (groups.back().axes.size() == 1) groups.pop_back();

    const Exprs indices = as_variables(axes);
    Exprs sorted = indices;
    double coefficient = 1;
    for (size_t place = axes.size() - 1; place-- > 0;) {
      std::swap(sorted[place], sorted[place + 1]);
      coefficient *= sign;
      Region part = region.where(is_less(indices.back(), indices[place]));
      if (place > 0) part = part.where(is_at_most(indices[place - 1], indices.back()));
      copies.push_back({part, substituted(as_variables(node.axes), pairing(axes, sorted)), coefficient});
    }
  }
  return copies;
}

Region ascending(Region region, const Names& axes, double sign) {
  for (size_t next = 1; next < axes.size(); ++next) {
    region = region.where((sign == 1 ? ir::is_at_most : ir::is_less)(Expr::variable(axes[next - 1]),
                                                                     Expr::variable(axes[next])));
  }
  return region;
}

Names axes_of(const Node& node, const Group& group) {
  Names axes;
  for (const size_t axis : group.axes) axes.push_back(node.axes[axis]);
  return axes;
}

}  // namespace mlc::stur
