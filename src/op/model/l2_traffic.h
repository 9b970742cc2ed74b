#pragma once

#include "op/machine.h"
#include "op/nest.h"

namespace mlc {

/// What the main kernel of one block moves between L2 and L1.
struct L2Traffic {
  double cycles = 0;
  /// For each tensor, how often the kernel starts on a new run of memory.
  PerOperand<double> runs{};
  /// Of those that follow one another, as in Footprint.
  PerOperand<bool> has_aliased_runs{};
  /// The pages that one tile touches.
  PerOperand<double> pages_of_tile{};
};

L2Traffic l2_traffic_of(const Nest& nest, const Machine& machine);

}  // namespace mlc
