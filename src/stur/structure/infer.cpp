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
  if (node.terms.size() > kMostTermsInUnion) return model.box_of(node);
  Region nonzero = model.universe.none();
  for (const Term& term : node.terms) nonzero = nonzero | support_of(model, term).only(node.axes);
  return nonzero.pieces().size() > kMostNonzeroPieces ? nonzero.hull() & model.box_of(node) : nonzero;
}

bool inverts_zeros(const Model& model, const Term& term) {
  bool inverts = false;
  for (const Expr& factor : term.factors) {
    ir::visit(factor, [&](const Expr& node) {
      if (node.op() != ir::Op::Divide || !ir::is_real(node.type())) return;
      inverts = inverts || !term.region.is_within(support_of(model, node[1], term.region));
    });
  }
  return inverts;
}

/// The rule in terms of inputs, as far as that stays small: `A(i, j) * f(k)` shows its symmetry only when
/// `A(i, j)` is seen to be `f(i) * f(j)`.
Terms multiplied_out(const Model& model, const Node& node, const std::map<std::string, Terms>& earlier) {
  Terms terms = node.terms;
  for (const auto& [name, definition] : earlier) {
    if (!reads(node.terms, name)) continue;
    if (auto inlined = inline_into(model, node, terms, model.node(name), definition, Sums::MultipliedOut))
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
        node.nonzero = node.nonzero - node.nonzero.where(equal(axes[first], axes[second]));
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

}  // namespace

void infer_structure(Model& model) {
  std::map<std::string, Terms> long_forms;
  for (Node& node : model.nodes) {
    if (!model.uses_structure) {
      node.nonzero = node.unique = model.box_of(node);
      continue;
    }
    if (node.is_input) {
      node.groups = find_groups(model, node, {});
      continue;
    }
    if (std::ranges::any_of(node.terms, [&](const Term& term) { return inverts_zeros(model, term); })) {
      model.warnings.push_back(
          concat(model.program.locate(node.position), ": the rule of '", node.name,
                 "' inverts structural zeros; the elements that come of them are unspecified"));
    }
    node.nonzero = nonzero_of(model, node);
    Terms long_form = multiplied_out(model, node, long_forms);
    node.groups = find_groups(model, node, {node.terms, long_form});
    long_forms[node.name] = std::move(long_form);
    choose_unique(model, node);
  }
}

}  // namespace mlc::stur
