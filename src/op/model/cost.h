#pragma once

#include "op/machine.h"
#include "op/model/traffic.h"
#include "op/nest.h"

namespace mlc {

struct Estimate {
  /// Until the last thread is done, supposing that the blocks fit.
  double cycles = 0;
  /// The same if all threads had equal shares.
  double evenly_shared_cycles = 0;
  /// By how many powers of two the blocks are too large: for L2, for a list of prefetches, or for an accurate
  /// sum. 0 if they fit.
  double excess = 0;
  /// The part of it that costs accuracy.
  double excess_of_sum = 0;
};

Estimate estimate(const Nest& nest, const Machine& machine);
Estimate estimate(const Operation& op, const Schedule& schedule, const Machine& machine);

/// About how long each kernel of a block takes; 0 for one that most blocks skip.
PerPhase<double> cycles_of_phases(const Nest& nest, const Machine& machine);

/// The cycles of one thread, before blocks are chosen: as if they could have any size, and never disturbed
/// one another in a cache.
struct UnblockedEstimate {
  /// About the least that these lanes and these buffers can take, whichever input is held.
  double least_cycles = 0;
  /// With what blocks are likely to add, for these buffers and this held input.
  double likely_cycles = 0;
};

/// Of a nest that is one block. It is much quicker than `estimate`.
UnblockedEstimate estimate_unblocked(const Nest& nest, const Machine& machine);

}  // namespace mlc
