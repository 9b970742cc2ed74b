#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "loops/ir/linear.h"
#include "loops/ir/program.h"

namespace mlc::ir {

/// The integers from `lowest` to `highest`, both included. By default all of them.
struct Interval {
  int64_t lowest = std::numeric_limits<int64_t>::min();
  int64_t highest = std::numeric_limits<int64_t>::max();

  bool is_point() const { return lowest == highest; }
  bool is_within(int64_t low, int64_t high) const { return lowest >= low && highest <= high; }
  bool operator==(const Interval&) const = default;
};

/// The values that variables take. One that is not listed may take any.
using Ranges = std::map<std::string, Interval>;

/// Bounds, not always tight, on an integer or Bool expression. What may wrap around has the range of its
/// type.
Interval interval_of(const Expr& expr, const Ranges& ranges);
/// Nothing if the sum may wrap around.
std::optional<Interval> exact_interval_of(const Linear& form, const Ranges& ranges);

/// The values of a loop's variable. A loop that makes no pass gets those of its `begin`.
Interval range_of(const For& loop, const Ranges& ranges);
Ranges ranges_inside(const For& loop, Ranges ranges);
/// A bound on `end - begin`, which looks into minima and maxima.
int64_t greatest_distance(const Expr& begin, const Expr& end, const Ranges& ranges);
/// The ranges at the top of a program.
Ranges ranges_of_symbols(const Program& program);

}  // namespace mlc::ir
