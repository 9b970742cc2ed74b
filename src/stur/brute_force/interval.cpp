#include "stur/brute_force/interval.h"

#include <cstdlib>

namespace mlc::stur::brute_force {
namespace {

using ir::Op;

constexpr int64_t kInfinity = Interval::kInfinity;

/// Of two lower ends, or two upper ones. If either is `open`, so is the sum.
int64_t plus(int64_t left, int64_t right, int64_t open) {
  return left == open || right == open ? open : std::clamp(left + right, -kInfinity, kInfinity);
}

int64_t times(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product))
    return (left < 0) == (right < 0) ? kInfinity : -kInfinity;
  return std::clamp(product, -kInfinity, kInfinity);
}

int64_t quotient_down(int64_t dividend, int64_t divisor) {
  if (std::abs(dividend) == kInfinity) return divisor > 0 ? dividend : -dividend;
  const bool was_rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - (was_rounded_up ? 1 : 0);
}

int64_t quotient_up(int64_t dividend, int64_t divisor) { return -quotient_down(-dividend, divisor); }

Interval at_corners(int64_t (*operation)(int64_t, int64_t), Interval left, Interval right) {
  const auto [low, high] = std::minmax({operation(left.low, right.low), operation(left.low, right.high),
                                        operation(left.high, right.low), operation(left.high, right.high)});
  return {low, high};
}

Interval quotients(Interval left, Interval right) {
  if (right == Interval{0, 0}) return right;
  return right.has_zero() ? Interval{} : at_corners(quotient_down, left, right);
}

/// Those of any dividend.
Interval remainders_by(Interval divisors) {
  return {std::min<int64_t>(plus(divisors.low, 1, -kInfinity), 0),
          std::max<int64_t>(plus(divisors.high, -1, kInfinity), 0)};
}

/// The values that give one of the products when multiplied by one of the other factors.
Interval missing_factor(Interval products, Interval other) {
  if (other.has_zero()) return {};
  return {at_corners(quotient_up, products, other).low, at_corners(quotient_down, products, other).high};
}

}  // namespace

Interval operator+(Interval left, Interval right) {
  return {plus(left.low, right.low, -kInfinity), plus(left.high, right.high, kInfinity)};
}
Interval operator-(Interval left, Interval right) { return left + Interval{-right.high, -right.low}; }
Interval operator*(Interval left, Interval right) { return at_corners(times, left, right); }

Interval result_of(Op op, Interval left, Interval right) {
  if (op == Op::Add) return left + right;
  if (op == Op::Subtract) return left - right;
  if (op == Op::Multiply) return left * right;
  const Interval quotient = quotients(left, right);
  if (op == Op::Divide) return quotient;
  return !right.has_zero() && quotient.is_point() ? left - quotient * right : remainders_by(right);
}

void narrow_operands(Op op, Interval result, Interval& left, Interval& right) {
  const Interval old_left = left;
  if (op == Op::Add) {
    left = left & (result - right);
    right = right & (result - old_left);
  } else if (op == Op::Subtract) {
    left = left & (result + right);
    right = right & (old_left - result);
  } else if (op == Op::Multiply) {
    left = left & missing_factor(result, right);
    right = right & missing_factor(result, old_left);
  } else if (op == Op::Divide && right.low > 0) {
    left = left & (result * right + remainders_by(right));
  }
}

Interval gaps_that_meet(Op relation, Interval gaps) {
  if (relation == Op::NotEqual) return {gaps.low == 0 ? 1 : gaps.low, gaps.high == 0 ? -1 : gaps.high};
  return gaps & Interval{relation == Op::Less ? 1 : 0, relation == Op::Equal ? 0 : kInfinity};
}

}  // namespace mlc::stur::brute_force
