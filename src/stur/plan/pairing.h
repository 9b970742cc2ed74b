#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// A rule in which parts of long products are tensors of their own.
struct PairedRule {
  /// Each comes after those that it reads. Their structure is not inferred yet.
  std::vector<Node> parts;
  Terms terms;
  /// An estimate of its time, in operations.
  double cost = 0;
};

/// Multiplies the factors of each term in the order that an einsum would, as far as that saves work.
PairedRule pair_up(const Model& model, const Node& node, const Terms& terms);

}  // namespace mlc::stur
