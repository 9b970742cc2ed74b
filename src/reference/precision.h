#pragma once

#include <cmath>
#include <complex>
#include <limits>

#include "support/dtype_dispatch.h"

namespace mlc::reference {

using Complex = std::complex<double>;

template <typename Stored>
Complex widened(Stored number) {
  if constexpr (is_complex(kDTypeOf<Stored>)) {
    return number;
  } else {
    return static_cast<double>(number);
  }
}

inline bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

/// As std::abs, but quick for a real number.
inline double magnitude(Complex value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

/// The magnitudes that a part of an element holds with all its digits.
struct Range {
  double smallest;
  double largest;  ///< For integers, the power of two that none exceeds.
};

inline Range range_of(DType dtype) {
  const int digits = facts_of(dtype).digits;
  if (is_integer(dtype)) return {1, std::ldexp(1.0, digits)};
  const int top_exponent = (1 << (8 * real_bytes(dtype) - digits - 1)) - 1;
  return {std::ldexp(1.0, 1 - top_exponent), std::ldexp(2 - std::ldexp(1.0, 1 - digits), top_exponent)};
}

/// What rounding in a type's sums can explain.
struct Precision {
  double tolerance;
  double roundoff;  ///< The most that one multiplication and addition loses, relative to its result.
  double smallest;  ///< Below this, numbers lose their digits.
  double largest;
};

inline Precision precision_of(DType dtype) {
  const DTypeFacts& sum = facts_of(sum_type_of(dtype));
  const double parts = part_count(dtype);
  const Range range = range_of(sum.dtype);
  return {parts * sum.tolerance, is_integer(dtype) ? 0 : std::ldexp(parts, -sum.digits), range.smallest,
          range.largest};
}

}  // namespace mlc::reference
