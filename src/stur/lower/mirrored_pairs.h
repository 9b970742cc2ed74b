#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// Finds nests that read the same matrix, one by rows and one by columns, as both halves of a symmetric
/// matrix-vector product do. Takes what they share out of `nests`, and lowers it to one pass that adds to the
/// target.
ir::Body take_mirrored_pairs(Lowering& lowering, std::vector<Nest>& nests);

}  // namespace mlc::stur
