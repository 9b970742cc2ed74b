#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// Whether it is a product of one or two tensors on a box.
bool suits_engine(const Nest& nest);

/// Cuts a large product of two matrices on a region such as a triangle into boxes, which the engine can take,
/// and the convex rest. Any other nest comes back whole. `axes` are those of its target.
std::vector<Nest> cut_out_boxes(const Lowering& lowering, const Nest& nest, const Names& axes);

}  // namespace mlc::stur
