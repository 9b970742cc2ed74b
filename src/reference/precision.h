#pragma once

#include <cmath>
#include <complex>
#include <limits>

#include "support/dtype_dispatch.h"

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
  return with_part_type<kFloatingDTypes>(dtype, [&]<typename Real>(Real) {
    using Limits = std::numeric_limits<Real>;
    const double parts = part_count(dtype);
    return Precision{parts * facts_of(dtype).tolerance, parts * Limits::epsilon() / 2, Limits::min(),
                     Limits::max()};
  });
}

}  // namespace mlc::reference
