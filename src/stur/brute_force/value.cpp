#include "stur/brute_force/value.h"

#include <numbers>

namespace mlc::stur::brute_force {
namespace {

bool may_be_zero(const Value& value, double tolerance) {
  constexpr double kMargin = 4;
  return std::abs(value.number) < kMargin * tolerance * value.scale;
}

/// A function's value, with the error of its argument carried through its slope.
Value carried(double result, double slope, const Value& argument) {
  const double scale = std::abs(result) + std::abs(slope) * (argument.scale + std::abs(argument.number));
  return {result, std::isfinite(scale) ? scale : std::abs(result), Value::State::Known};
}

Value function_value(ir::Op function, const Value& argument) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const double x = argument.number;
  const double logistic = function == ir::Op::Sigmoid ? 1 / (1 + std::exp(-x)) : 0;
  switch (function) {
    case ir::Op::Exp:
      return carried(std::exp(x), std::exp(x), argument);
    case ir::Op::Log:
      return carried(std::log(x), 1 / x, argument);
    case ir::Op::Sqrt:
      return carried(std::sqrt(x), 0.5 / std::sqrt(x), argument);
    case ir::Op::Tanh:
      return carried(std::tanh(x), std::pow(std::cosh(x), -2), argument);
    case ir::Op::Sigmoid:
      return carried(logistic, logistic * (1 - logistic), argument);
    case ir::Op::Erf:
      return carried(std::erf(x), 2 * inv_sqrtpi * std::exp(-x * x), argument);
    case ir::Op::Gelu:  // Even in its flat tail, it is only as precise as its argument.
      return carried(x / 2 * std::erfc(-x / sqrt2), 1, argument);
    case ir::Op::Abs:
      return carried(std::abs(x), 1, argument);
    default:
      return carried(x < 0 ? 0 : x, 1, argument);
  }
}

}  // namespace

Value inverse_of(const Value& value, double tolerance) {
  if (value.state == Value::State::StructuralZero) return {.state = Value::State::Unspecified};
  if (!value.has_number()) return value;
  if (may_be_zero(value, tolerance)) return {.state = Value::State::Lost};
  const double inverse = 1 / value.number;
  return carried(inverse, inverse * inverse, value);
}

Value apply_function(ir::Op function, const Value& argument, double tolerance) {
  const bool is_steep_at_zero = function == ir::Op::Log || function == ir::Op::Sqrt;
  if (!argument.has_number()) return argument;
  if (is_steep_at_zero && may_be_zero(argument, tolerance)) return {.state = Value::State::Lost};
  const Value result = function_value(function, argument);
  return argument.state == Value::State::StructuralZero && result.number == 0 ? Value() : result;
}

Value extreme_of(ir::Op function, const Value& left, const Value& right, double tolerance) {
  const bool left_wins = std::isnan(left.number) ||
                         (function == ir::Op::Max ? left.number > right.number : left.number < right.number);
  Value winner = left_wins ? left : right;
  const Value& loser = left_wins ? right : left;
  // The loser's error matters only if it could have made it win.
  if (may_be_zero({winner.number - loser.number, loser.scale}, tolerance))
    winner.scale = std::max(winner.scale, loser.scale);
  winner.state = std::max(winner.state, loser.state);
  return winner;
}

std::optional<bool> is_saturated(ir::Op function, double argument) {
  if (function == ir::Op::Tanh) return std::abs(argument) > 4;
  if (function == ir::Op::Sigmoid) return std::abs(argument) > 8;
  if (function == ir::Op::Erf) return std::abs(argument) > 2.5;
  if (function == ir::Op::Gelu) return argument < -4;
  return function == ir::Op::Relu ? std::optional(argument < 0) : std::nullopt;
}

Value Total::value() const {
  // Where the terms have one sign, each addition rounds a number as large as the sum.
  const double drift = std::abs(sum) * std::sqrt(terms) / 50;
  // The errors of the terms are independent. Added outright, they would dwarf the values in a chain of rules.
  const double inherited = std::isfinite(squared_scales) ? std::sqrt(squared_scales) : magnitudes;
  return {sum, magnitudes + drift + inherited, state};
}

}  // namespace mlc::stur::brute_force
