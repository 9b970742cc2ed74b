#pragma once

#include <cstdint>

#include "loops/ir/expr.h"
#include "support/arithmetic.h"

namespace mlc::ir {

/// A value whose type is known from elsewhere. Bool and integers use one member, reals the other.
struct Scalar {
  int64_t integer = 0;
  double real = 0;
};

/// What the operations from Add on mean. `type` is that of the operands; unary ones ignore `right`.
Scalar calculate(Op op, Type type, Scalar left, Scalar right);
Scalar convert(Scalar value, Type from, Type to);

/// Integer arithmetic as the IR defines it.
constexpr int64_t wrapping_negate(int64_t value) { return wrapping_multiply(value, -1); }

constexpr int64_t floor_modulo(int64_t value, int64_t divisor) {
  if (divisor == 0 || divisor == -1) return 0;
  const int64_t rest = value % divisor;
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

constexpr int64_t floor_divide(int64_t value, int64_t divisor) {
  if (divisor == 0 || divisor == -1) return wrapping_multiply(value, divisor);
  return value / divisor - (value % divisor != 0 && (value < 0) != (divisor < 0) ? 1 : 0);
}

}  // namespace mlc::ir
