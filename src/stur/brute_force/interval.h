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
  int64_t size() const { return high - low + 1; }

  Interval operator&(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  bool operator==(const Interval&) const = default;
};

/// Holds every result of an arithmetic operation on these operands, and is exact for points.
Interval result_of(ir::Op op, Interval left, Interval right);

/// Drops from the operands some values with which the operation cannot give a result in the interval.
void narrow_operands(ir::Op op, Interval result, Interval& left, Interval& right);

/// The same for a comparison that is to hold.
void narrow_sides(ir::Op relation, Interval& left, Interval& right);

bool always_holds(ir::Op relation, Interval left, Interval right);

}  // namespace mlc::stur::brute_force
