#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// Threads a nest whose outermost loop is a sum, with one spatial variable at most. The number of partial
/// sums is fixed, so the result does not depend on the threads. Absent if the sum is too short.
std::optional<ir::Body> lower_with_partial_sums(Lowering& lowering, const Nest& nest, const Names& order);

/// Finds nests that read the same matrix, one by rows and one by columns, as both halves of a symmetric
/// matrix-vector product do. Takes what they share out of `nests`, and lowers it to one pass that adds to the
/// target.
ir::Body take_mirrored_pairs(Lowering& lowering, std::vector<Nest>& nests);

}  // namespace mlc::stur
