#pragma once

#include <algorithm>
#include <cstdint>

#include "loops/ir/expr.h"

namespace mlc::stur::brute_force {

/// The integers from `low` to `high`, both included.
struct Interval {
  static constexpr int64_t kInfinity = int64_t{1} << 61;

  int64_t low = -kInfinity;
  int64_t high = kInfinity;

  bool is_empty() const { return low > high; }
  bool is_point() const { return low == high; }
  bool has_zero() const { return low <= 0 && high >= 0; }
  int64_t size() const { return high - low + 1; }

  Interval operator&(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  bool operator==(const Interval&) const = default;
};

// These hold every result of the operation on such operands, and are exact for points.

Interval operator+(Interval left, Interval right);
Interval operator-(Interval left, Interval right);
Interval operator*(Interval left, Interval right);
Interval result_of(ir::Op op, Interval left, Interval right);

/// Drops from the operands some values with which the operation cannot give a result in the interval.
void narrow_operands(ir::Op op, Interval result, Interval& left, Interval& right);

/// Of the values that a comparison's right side minus its left may have, those with which it may hold.
Interval gaps_that_meet(ir::Op relation, Interval gaps);

}  // namespace mlc::stur::brute_force
