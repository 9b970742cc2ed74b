#pragma once

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

// Each returns the cycles of the schedule that it leaves.

/// Shrinks the blocks, the cheapest cut first, until they fit and no further cut pays.
double fit_blocks(Schedule& schedule, const Machine& machine);

/// Trades size between pairs of axes, which finds what cuts alone cannot, at several times the cost.
double polish_blocks(Schedule& schedule, const Machine& machine);

/// Cuts blocks of C for as long as that evens out the threads' shares. The sums stay as they are.
double balance_blocks(Schedule& schedule, const Machine& machine);

}  // namespace mlc
