#pragma once

#include "op/machine.h"
#include "op/plan/wishes.h"
#include "op/schedule.h"

namespace mlc {

// Operations come here with their axes fused.

/// The schedule that the model finds fastest, among those that grant the wishes. It has `partials` partial
/// sums, or fewer if there are fewer blocks of the sum. Throws Failure (IllegalSchedule).
Schedule choose_schedule(const Operation& op, int64_t partials, const Machine& machine,
                         const Wishes& wishes = {});

/// Choices of lanes, buffers and the held input, without sizes: more than the planner looks into, best first.
std::vector<Schedule> promising_outlines(const Operation& op, const Machine& machine);

/// The cycles on one thread of a schedule whose blocks fit, but which is not polished.
double fitted_cycles(const Operation& op, const Machine& machine);

/// About the least cycles that any schedule takes on one thread. It is quick, for comparing layouts.
double guess_cycles(const Operation& op, const Machine& machine);

}  // namespace mlc
