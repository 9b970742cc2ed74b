#pragma once

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

struct Estimate {
  /// Until the last thread is done, supposing that the blocks fit.
  double cycles = 0;
  double evenly_shared_cycles = 0;
  /// By how many powers of two the blocks are too large: for L2, for a list of prefetches, or for an accurate
  /// sum. 0 if they fit.
  double excess = 0;
  double terms_per_block = 1;
};

Estimate estimate(const Schedule& schedule, const Machine& machine);

/// The cycles of one thread if blocks could have any size and never disturbed one another in a cache: close
/// to a lower bound for the strategy, and much quicker to tell.
double hopeful_cycles(const Schedule& schedule, const Machine& machine);

}  // namespace mlc
