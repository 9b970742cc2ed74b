// Estimates for choices that are made before there is a schedule, or by the thousand: paths, slices, layouts
// and partial sums. They count arithmetic at the peak and lines at the profile's prices, and nothing else.

#pragma once

#include "op/machine.h"
#include "op/operation.h"

namespace mlc {

/// Cycles of one core.
struct Rates {
  double multiply_add = 0;
  /// For moving an element that comes from a cache beyond L2, and from memory.
  double cached_element = 0;
  double distant_element = 0;
  /// The elements of a tensor that count as cached.
  double cached_elements = 0;
  double cycles_per_second = 0;
};

Rates rates_of(const Machine& machine, DType dtype);

/// Arithmetic, lines and short rows, one after the other.
double rough_cycles(const Operation& op, const Machine& machine);

}  // namespace mlc
