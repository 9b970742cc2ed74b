#pragma once

#include "op/machine.h"
#include "op/operation.h"
#include "op/schedule.h"

namespace mlc {

// Operations come here with their axes fused.

/// Into how many ranges the sum is split for threads to share: more than one only where C is too small to
/// share. The thread count plays no part, so the result's bits do not depend on it.
int64_t choose_partials(const Operation& op, const Machine& machine);

/// Gives the schedule as many of the machine's threads as pay, without changing the order of any sum.
void share_among_threads(Schedule& schedule, const Machine& machine);

/// The schedule that the model finds fastest.
Schedule plan_operation(const Operation& op, int64_t partials, const Machine& machine);

/// A quick, hopeful guess at the cycles of that schedule on one thread, for comparing layouts.
double guess_cycles(const Operation& op, const Machine& machine);

/// The strategy as one block, with the tile that suits its arithmetic.
Schedule unblocked_schedule(Strategy strategy, const Machine& machine);

}  // namespace mlc
