#pragma once

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

/// Shrinks the blocks, the cheapest cut first, until they fit and no further cut pays. Returns the cycles.
double fit_blocks(Schedule& schedule, const Machine& machine);

/// Cuts blocks of C for as long as that evens out the threads' shares. The sums stay as they are.
double balance_blocks(Schedule& schedule, const Machine& machine);

}  // namespace mlc
