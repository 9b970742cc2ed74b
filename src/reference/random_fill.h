#pragma once

#include <cstddef>
#include <cstdint>

#include "support/dtype.h"

namespace mlc {

struct Spread {
  double centre = 0;
  double radius = 1;
};

/// Fills `data` with numbers that are uniform within the radius of the centre, both parts of complex ones.
/// They depend on the seed, the type and the spread alone.
void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed, Spread spread = {});

/// Spaced out, so that neighbouring seeds share no operand.
constexpr uint64_t seed_of_input(uint64_t seed, size_t input) { return seed * 0x9E3779B97F4A7C15 + input; }

}  // namespace mlc
