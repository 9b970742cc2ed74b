#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// The copies that a result inherits from the tensors that it reads, as when a Toeplitz matrix is scaled,
/// added to another or multiplied with it element by element. Their regions are disjoint, and lie in its
/// `nonzero`.
std::vector<Copy> inherit_copies(const Model& model, const Node& node);

}  // namespace mlc::stur
