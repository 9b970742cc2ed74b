#pragma once

#include <limits>

#include "support/dtype.h"

namespace mlc::reference {

/// What a type's rounding can explain.
struct Precision {
  double tolerance;
  double smallest;  ///< Below this, numbers lose their digits.
  double largest;
};

constexpr Precision precision_of(DType dtype) {
  using Single = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  const double parts = is_complex(dtype) ? 2 : 1;
  if (real_bytes(dtype) == sizeof(float)) return {parts * 1e-5, Single::min(), Single::max()};
  return {parts * 1e-13, Double::min(), Double::max()};
}

}  // namespace mlc::reference
