#pragma once

// Alpha and beta, in the arithmetic of a result.

#include "reference/precision.h"
#include "reference/reference.h"
#include "reference/wrapping.h"

namespace mlc::reference {

/// Of a floating result, rounded to the type of its sums.
struct Factors {
  explicit Factors(const Evaluation& evaluation);

  Complex alpha;
  Complex beta;
};

/// Of an integer result. The factor is a whole number.
Wrapping wrapping_factor(Factor factor);

/// Unlike the product of complex numbers, it makes no NaN of an infinity and an imaginary part of 0.
inline Complex times(Complex factor, Complex value) {
  if (factor.imag() != 0) return factor * value;
  return {factor.real() * value.real(), value.imag() == 0 ? 0 : factor.real() * value.imag()};
}

}  // namespace mlc::reference
