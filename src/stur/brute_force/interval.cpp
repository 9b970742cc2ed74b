#include "stur/brute_force/interval.h"

#include <cstdlib>

namespace mlc::stur::brute_force {
namespace {

using ir::Op;

constexpr int64_t kInfinity = Interval::kInfinity;

bool is_infinite(int64_t value) { return std::abs(value) == kInfinity; }

int64_t plus(int64_t left, int64_t right) {
  if (is_infinite(left)) return left;
  return is_infinite(right) ? right : std::clamp(left + right, -kInfinity, kInfinity);
}

int64_t times(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product))
    return (left < 0) == (right < 0) ? kInfinity : -kInfinity;
  return std::clamp(product, -kInfinity, kInfinity);
}

int64_t quotient_down(int64_t dividend, int64_t divisor) {
  if (is_infinite(dividend)) return divisor > 0 ? dividend : -dividend;
  const bool was_rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
  return dividend / divisor - (was_rounded_up ? 1 : 0);
}

int64_t quotient_up(int64_t dividend, int64_t divisor) { return -quotient_down(-dividend, divisor); }

Interval at_corners(int64_t (*operation)(int64_t, int64_t), Interval left, Interval right) {
  const auto [low, high] = std::minmax({operation(left.low, right.low), operation(left.low, right.high),
                                        operation(left.high, right.low), operation(left.high, right.high)});
  return {low, high};
}

bool has_zero(Interval values) { return values.low <= 0 && values.high >= 0; }

Interval remainders(Interval left, Interval right) {
  const Interval quotients = result_of(Op::Divide, left, right);
  if (!has_zero(right) && quotients.is_point()) {
    return result_of(Op::Subtract, left, result_of(Op::Multiply, quotients, right));
  }
  return {std::min<int64_t>(plus(right.low, 1), 0), std::max<int64_t>(plus(right.high, -1), 0)};
}

/// The values that give one of the products when multiplied by one of the other factors.
Interval missing_factor(Interval products, Interval other) {
  if (has_zero(other)) return {};
  return {at_corners(quotient_up, products, other).low, at_corners(quotient_down, products, other).high};
}

void drop_end(Interval& values, Interval unwanted) {
  if (!unwanted.is_point()) return;
  if (values.low == unwanted.low) ++values.low;
  if (values.high == unwanted.low) --values.high;
}

}  // namespace

Interval result_of(Op op, Interval left, Interval right) {
  switch (op) {
    case Op::Add:
      return {plus(left.low, right.low), plus(left.high, right.high)};
    case Op::Subtract:
      return {plus(left.low, -right.high), plus(left.high, -right.low)};
    case Op::Multiply:
      return at_corners(times, left, right);
    case Op::Divide:
      if (right == Interval{0, 0}) return right;
      return has_zero(right) ? Interval{} : at_corners(quotient_down, left, right);
    default:
      return remainders(left, right);
  }
}

void narrow_operands(Op op, Interval result, Interval& left, Interval& right) {
  const Interval old_left = left;
  if (op == Op::Add) {
    left = left & result_of(Op::Subtract, result, right);
    right = right & result_of(Op::Subtract, result, old_left);
  } else if (op == Op::Subtract) {
    left = left & result_of(Op::Add, result, right);
    right = right & result_of(Op::Subtract, old_left, result);
  } else if (op == Op::Multiply) {
    left = left & missing_factor(result, right);
    right = right & missing_factor(result, old_left);
  } else if (op == Op::Divide && right.low > 0) {
    left = left & result_of(Op::Add, result_of(Op::Multiply, result, right), {0, plus(right.high, -1)});
  }
}

void narrow_sides(Op relation, Interval& left, Interval& right) {
  if (relation == Op::Equal) {
    left = right = left & right;
  } else if (relation == Op::NotEqual) {
    drop_end(left, right);
    drop_end(right, left);
  } else {
    const int64_t gap = relation == Op::Less ? 1 : 0;
    left.high = std::min(left.high, plus(right.high, -gap));
    right.low = std::max(right.low, plus(left.low, gap));
  }
}

bool always_holds(Op relation, Interval left, Interval right) {
  switch (relation) {
    case Op::Less:
      return left.high < right.low;
    case Op::LessOrEqual:
      return left.high <= right.low;
    case Op::Equal:
      return left.is_point() && left == right;
    default:
      return (left & right).is_empty();
  }
}

}  // namespace mlc::stur::brute_force
