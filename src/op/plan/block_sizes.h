#pragma once

#include <cstdint>

#include "op/nest.h"

namespace mlc {

// Sizes that keep tiles full and large tensors on cache lines, and make all blocks equal where that is near.
// Each gives the present size if the axis cannot be changed that way.

/// For about `factor` times as many blocks along the axis, and at least one more.
int64_t smaller_block(const Nest& nest, int axis, double factor);

/// For about a `factor`th as many blocks, and at least one fewer.
int64_t larger_block(const Nest& nest, int axis, double factor);

}  // namespace mlc
