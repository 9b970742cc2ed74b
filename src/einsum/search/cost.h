#pragma once

#include "einsum/search/network.h"

// Estimated seconds on a nominal machine, in float32. The machine is fixed on purpose: a path decides the
// order of the sums, so it must not change with the host or the number of threads.

namespace mlc {

double step_seconds(const StepSizes& sizes);

struct OrderCost {
  double seconds = 0;
  double legs = 0;  ///< Of all intermediates together: a measure of what it takes to search near this order.
};

OrderCost cost_of(const Network& network, const Order& order);

}  // namespace mlc
