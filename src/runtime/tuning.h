#pragma once

#include "einsum/options.h"
#include "einsum/tree.h"

namespace mlc {

/// A day.
constexpr double kMostTuningSeconds = 86'400;

struct Tuning {
  /// The schedules that were timed, the planner's own among them.
  int64_t candidates = 1;
  /// Of one call, timed in turn. They are equal if the planner's own was kept.
  double untuned_seconds = 0;
  double tuned_seconds = 0;
};

/// Times schedules for about `seconds`, on tensors of its own, and settles the path and the schedule of
/// `options` to the fastest. What the schedule fixes already stays. The host must be able to run the target.
/// Throws Failure.
Tuning tune(const Tree& tree, CompileOptions& options, double seconds);

}  // namespace mlc
