#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// The variables of `fixed` first. Of the rest, the innermost is the one that moves through memory best, and
/// the others are spatial before summed, and long strides before short.
Names order_loops(const Lowering& lowering, const Nest& nest, const Names& fixed);

/// One loop for each variable. For the JIT the innermost is vectorized, and an outer one threaded.
ir::Body lower_plainly(const Lowering& lowering, Nest nest, const Names& order);

/// The same for a nest without sums, with tiles where it transposes or has no outer loop to thread.
ir::Body lower_pointwise(const Lowering& lowering, const Nest& nest);

/// Binds up to three of the spatial loops that are outside all sums.
ir::Body lower_for_gpu(const Lowering& lowering, const Nest& nest, const Names& fixed);

/// Serial loops in the order of the rule, for a schedule to work on.
ir::Body lower_as_written(const Lowering& lowering, const Nest& nest, const Names& fixed);

}  // namespace mlc::stur
