#pragma once

#include "einsum/search/network.h"

// Estimated seconds at the network's rates. They suppose two threads on any machine: a path decides the order
// of the sums, so it must not change with the thread count.

namespace mlc {

double step_seconds(const StepSizes& sizes, const Rates& rates);

struct OrderCost {
  double seconds = 0;
  double legs = 0;  ///< Of all intermediates together: a measure of what it takes to search near this order.
};

OrderCost cost_of(const Network& network, const Order& order);

}  // namespace mlc
