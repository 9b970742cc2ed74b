#include "loops/ir/scalar.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/failure.h"

namespace mlc::ir {
namespace {

template <typename Number>
bool comparison_holds(Op op, Number left, Number right) {
  if (op == Op::Less) return left < right;
  if (op == Op::LessOrEqual) return left <= right;
  return (left == right) == (op == Op::Equal);
}

int64_t calculate_integer(Op op, int64_t left, int64_t right) {
  switch (op) {
    case Op::Add:
      return wrapping_add(left, right);
    case Op::Subtract:
      return wrapping_add(left, wrapping_negate(right));
    case Op::Multiply:
      return wrapping_multiply(left, right);
    case Op::Divide:
      return floor_divide(left, right);
    case Op::Modulo:
      return floor_modulo(left, right);
    case Op::Min:
      return std::min(left, right);
    case Op::Max:
      return std::max(left, right);
    case Op::And:
      return left & right;
    case Op::Or:
      return left | right;
    case Op::Not:
      return left ^ 1;
    case Op::Negate:
      return wrapping_negate(left);
    case Op::Abs:
      return left < 0 ? wrapping_negate(left) : left;
    default:
      ensure(op == Op::Relu, "an operation on integers");
      return std::max<int64_t>(left, 0);
  }
}

double calculate_real(Op op, double left, double right) {
  switch (op) {
    case Op::Add:
      return left + right;
    case Op::Subtract:
      return left - right;
    case Op::Multiply:
      return left * right;
    case Op::Divide:
      return left / right;
    case Op::Min:
      return left < right || std::isnan(left) ? left : right;
    case Op::Max:
      return left > right || std::isnan(left) ? left : right;
    case Op::Negate:
      return -left;
    case Op::Abs:
      return std::abs(left);
    case Op::Relu:
      return left <= 0 ? 0 : left;
    case Op::Sqrt:
      return std::sqrt(left);
    case Op::Exp:
      return std::exp(left);
    case Op::Log:
      return std::log(left);
    case Op::Tanh:
      return std::tanh(left);
    case Op::Erf:
      return std::erf(left);
    case Op::Gelu:
      return left == -HUGE_VAL ? -0.0 : left / 2 * std::erfc(-left / std::numbers::sqrt2);
    default:
      ensure(op == Op::Sigmoid, "an operation on reals");
      return 1 / (1 + std::exp(-left));
  }
}

Scalar integer_scalar(Type type, int64_t value) {
  if (type == Type::Bool) return {.integer = value != 0};
  return {.integer = type == Type::Int32 ? static_cast<int32_t>(value) : value};
}

// A double has more than twice a float's digits, so rounding its sums, products, quotients and roots once
// more gives just what arithmetic on floats gives.
Scalar real_scalar(Type type, double value) {
  return {.real = type == Type::Float32 ? static_cast<float>(value) : value};
}

}  // namespace

Scalar calculate(Op op, Type type, Scalar left, Scalar right) {
  if (is_comparison(op)) {
    return {.integer = is_real(type) ? comparison_holds(op, left.real, right.real)
                                     : comparison_holds(op, left.integer, right.integer)};
  }
  if (is_real(type)) return real_scalar(type, calculate_real(op, left.real, right.real));
  return integer_scalar(type, calculate_integer(op, left.integer, right.integer));
}

Scalar convert(Scalar value, Type from, Type to) {
  if (!is_real(from)) {
    if (to == Type::Float32) return {.real = static_cast<float>(value.integer)};
    if (to == Type::Float64) return {.real = static_cast<double>(value.integer)};
    return integer_scalar(to, value.integer);
  }
  if (is_real(to)) return real_scalar(to, value.real);
  if (to == Type::Bool) return {.integer = value.real != 0};
  const bool fits = value.real >= -0x1p63 && value.real < 0x1p63;
  return integer_scalar(to, fits ? static_cast<int64_t>(value.real) : 0);
}

}  // namespace mlc::ir
