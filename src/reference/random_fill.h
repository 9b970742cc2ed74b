#pragma once

#include <cstddef>
#include <cstdint>

#include "support/dtype.h"

namespace mlc {

struct Spread {
  double centre = 0;
  double radius = 1;
};

/// [-1, 1), or all values of an integer type.
Spread plain_spread(DType dtype);

/// Their sums seldom wrap.
inline constexpr Spread kSmallPositiveIntegers = {.centre = 4, .radius = 3};

/// Fills `data` with numbers that are uniform within the radius of the centre, both parts of complex ones.
/// Narrow floats are rounded, and integers keep to their type. They depend on the seed, the type and the
/// spread alone.
void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed, Spread spread);

inline void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed) {
  fill_uniform(data, elements, dtype, seed, plain_spread(dtype));
}

/// Spaced out, so that neighbouring seeds share no operand.
constexpr uint64_t seed_of_input(uint64_t seed, size_t input) { return seed * 0x9E3779B97F4A7C15 + input; }

}  // namespace mlc
