#pragma once

#include <cstdint>

#include "support/dtype.h"

namespace mlc {

/// Fills `data` with numbers that are uniform in [-1, 1), both parts of complex ones. They depend on the seed
/// and the type alone.
void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed);

}  // namespace mlc
