#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// The variables of `fixed` first. Of the rest, the innermost is the one that moves through memory best, and
/// the others are spatial before summed, and long strides before short.
Names order_loops(const Lowering& lowering, const Nest& nest, const Names& fixed);

/// Whether the nest can set its elements to their initial value as it meets them, in this order of loops.
bool can_overwrite(const Nest& nest, const Names& order);

/// A serial loop for each variable.
ir::Body lower_plainly(const Lowering& lowering, Nest nest, const Names& order);

/// Binds up to three of the spatial loops that are outside all sums.
ir::Body lower_for_gpu(const Lowering& lowering, const Nest& nest, const Names& order, bool may_reorder);

}  // namespace mlc::stur
