#pragma once

#include <algorithm>

#include "einsum/tree.h"

namespace mlc {

inline bool contains(const Labels& labels, Label label) {
  return std::ranges::find(labels, label) != labels.end();
}

/// Those of `labels` that are also in `filter`, in their order and each once.
inline Labels among(const Labels& labels, const Labels& filter) {
  Labels kept;
  for (const Label label : labels) {
    if (contains(filter, label) && !contains(kept, label)) kept.push_back(label);
  }
  return kept;
}

inline Labels without(Labels labels, const Labels& removed) {
  std::erase_if(labels, [&](Label label) { return contains(removed, label); });
  return labels;
}

/// The same labels, with those of `inner` moved to the end in its order.
inline Labels ending_in(const Labels& labels, const Labels& inner) {
  Labels order = without(labels, inner);
  for (const Label label : among(inner, labels)) order.push_back(label);
  return order;
}

/// The order in which the operation at `consumer` reads one of its operands most easily: batch labels, the
/// operand's own, and the summed ones in the other operand's order; but last the labels that end the result,
/// if the operand has them, since those fill the lanes.
Labels natural_layout(const Tree& tree, int consumer, int operand);

}  // namespace mlc
