#pragma once

#include "kernel/kernel.h"
#include "kernel/multiplier.h"

namespace mlc {

/// A register tile holds the products of `a_vectors` by `b_values`, `groups` times over. Groups share
/// nothing: they are indices of batch loops, or partial sums that hide the FMA latency.
struct TileShape {
  int groups = 1;
  int a_vectors = 1;
  int b_values = 1;
};

/// The vector registers that a tile needs. `b_in_lanes` tells whether B's values are vectors or scalars.
int registers_for(TileShape tile, Kernel::Kind kind, const Multiplier& multiplier, bool b_in_lanes);

/// Generates a Contract or Reduce kernel, for any remainders, vector axis, type and target.
GeneratedKernel generate_contraction(const Kernel& kernel, Target target);

}  // namespace mlc
