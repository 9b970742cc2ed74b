// Connects the text of a schedule with the steps of a plan.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "einsum/plan.h"
#include "op/text/directives.h"

namespace mlc {

/// The user's labels; inputs are in0, in1 and so on, the result of step 2 is t2, and the last one's is out.
/// It needs the labels of this step, and the nodes of those before it.
UserNames names_of_step(const Tree& tree, std::span<const Step> steps, size_t step);

/// One entry for each step. Lines without a number go to the only step, or the only one that multiplies and
/// sums. Throws Failure (IllegalSchedule).
std::vector<Directives> directives_for_steps(std::string_view schedule, const Tree& tree,
                                             std::span<const Step> steps);

}  // namespace mlc
