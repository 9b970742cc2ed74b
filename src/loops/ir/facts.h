#pragma once

#include <string>
#include <vector>

#include "loops/ir/interval.h"

namespace mlc::ir {

/// What is known of the variables at one place in a program: their ranges, and the bounds of the loops around
/// it. It proves the simple things quickly, such as `i < N` in a loop up to `min(j, N)`.
class Facts {
 public:
  Facts(Ranges ranges = {}) : ranges_(std::move(ranges)) {}

  /// Steps into a loop, and out of the last one entered.
  void enter(const For& loop);
  void leave();

  const Ranges& ranges() const { return ranges_; }

  /// Whether `left + margin <= right` is sure to hold for two Int64 expressions. False means "not known".
  bool proves_at_most(const Expr& left, const Expr& right, int64_t margin = 0) const;

 private:
  struct Loop {
    std::string variable;
    Linear first;
    Linear last;
    /// Whether neither bound wraps around.
    bool is_exact = false;
  };

  bool proves_not_negative(const Linear& form, int& attempts_left) const;

  Ranges ranges_;
  std::vector<Loop> loops_;
};

}  // namespace mlc::ir
