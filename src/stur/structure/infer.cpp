#include "stur/structure/infer.h"

#include <algorithm>

#include "stur/sets/count.h"
#include "stur/structure/cases.h"
#include "stur/structure/copies.h"
#include "stur/structure/inlining.h"
#include "stur/structure/symmetry.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// Each piece multiplies the loops of a consumer, so a region of more gives way to its hull.
constexpr size_t kMostNonzeroPieces = 8;

Region nonzero_of(const Model& model, const Node& node) {
  if (node.terms.size() > kMostTermsInUnion) return node.stored;
  Region nonzero = model.universe.none();
  for (const Term& term : node.terms) nonzero = nonzero | support_of(model, term).only(node.axes);
  if (node.stored.is_within(nonzero)) return node.stored;
  return nonzero.pieces().size() > kMostNonzeroPieces ? nonzero.hull() & node.stored : nonzero;
}

bool inverts_zeros(const Model& model, const Term& term) {
  return any_node(term.value(model.type), [&](const Expr& node) {
    return node.op() == ir::Op::Divide && ir::is_real(node.type()) &&
           !term.region.is_within(support_of(model, node[1], term.region));
  });
}

/// `A(i, j) * f(k)` shows its symmetry only when `A(i, j)` is seen to be `f(i) * f(j)`.
Terms multiplied_out(const Model& model, const Node& node) {
  Terms terms = node.terms;
  for (const std::string& name : tensors_read_by(node.terms)) {
    const Node& read = model.node(name);
    if (read.is_input || read.is_opaque) continue;
    if (auto inlined = inline_into(model, node, terms, read, read.long_form, Sums::MultipliedOut))
      terms = std::move(*inlined);
  }
  return terms;
}

void choose_unique(const Model& model, Node& node) {
  for (const Group& group : node.groups) {
    if (group.sign == 1) continue;
    const Exprs axes = as_variables(axes_of(node, group));
    for (size_t second = 1; second < axes.size(); ++second) {
      for (size_t first = 0; first < second; ++first) {
        node.nonzero = node.nonzero - node.nonzero.where(is_equal(axes[first], axes[second]));
      }
    }
  }
  node.unique = node.nonzero;
  for (const Group& group : node.groups)
    node.unique = ascending(node.unique, axes_of(node, group), group.sign);

  std::vector<Copy> copies = inherit_copies(model, node);
  if (copies.empty()) return;
  Region unique = node.nonzero;
  for (const Copy& copy : copies) unique = unique - copy.region;
  // At a tie copies win, since they keep the triangle that the inputs have.
  if (count_points(unique, node.axes) > 1.1 * count_points(node.unique, node.axes)) return;
  node.unique = unique;
  node.copies = std::move(copies);
}

/// For a large intermediate whose rows have their elements near the diagonal: the same part of each row.
std::optional<Packing> band_storage(const Model& model, const Node& node) {
  constexpr double kFewestElements = 0x1p22;
  constexpr int64_t kLeastSaving = 8;
  if (node.axes.size() < 2 || !model.universe.symbols().empty() ||
      model.elements_in(node.shape) < kFewestElements)
    return std::nullopt;
  Packing packing{node.axes, as_variables(node.axes), node.shape};
  const Expr row = packing.indices[node.axes.size() - 2];
  const Expr column = packing.indices.back();
  const auto diagonals = node.nonzero.substitute({{column.name(), row + column}}).interval_of(column.name());
  if (diagonals.size() > node.shape.back().integer() / kLeastSaving) return std::nullopt;
  packing.indices.back() = column - row - diagonals.first;
  packing.shape.back() = diagonals.size();
  return packing;
}

}  // namespace

void infer_structure(Model& model, Node& node) {
  if (!node.packing || node.is_input) node.stored = model.box_of(node);
  if (node.is_input) {
    if (model.structure == Structure::Declared) node.groups = find_groups(model, node, {});
    return;
  }
  if (node.is_opaque || model.structure >= Structure::Bounds) {
    node.nonzero = node.unique = node.stored;
    return;
  }
  if (node.owner.empty() &&
      std::ranges::any_of(node.terms, [&](const Term& term) { return inverts_zeros(model, term); })) {
    model.warnings.push_back(
        concat(model.program.locate(node.position), ": the rule of '", node.name,
               "' inverts structural zeros; the elements that come of them are unspecified"));
  }
  node.nonzero = nonzero_of(model, node);
  node.long_form = multiplied_out(model, node);
  node.groups = find_groups(model, node, {node.terms, node.long_form});
  choose_unique(model, node);
  if (!node.is_output && !node.is_preprocessed && !node.is_pinned) node.packing = band_storage(model, node);
}

}  // namespace mlc::stur
