#pragma once

#include <cmath>
#include <complex>
#include <limits>

#include "support/dtype.h"

namespace mlc::reference {

using Complex = std::complex<double>;

inline bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

/// As std::abs, but quick for a real number.
inline double magnitude(Complex value) {
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

/// What a type's rounding can explain.
struct Precision {
  double tolerance;
  double roundoff;  ///< The most that one multiplication and addition loses, relative to its result.
  double smallest;  ///< Below this, numbers lose their digits.
  double largest;
};

constexpr Precision precision_of(DType dtype) {
  using Single = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  const double parts = is_complex(dtype) ? 2 : 1;
  if (real_bytes(dtype) == sizeof(float)) {
    return {parts * 1e-5, parts * Single::epsilon() / 2, Single::min(), Single::max()};
  }
  return {parts * 1e-13, parts * Double::epsilon() / 2, Double::min(), Double::max()};
}

}  // namespace mlc::reference
