// What directives mean for one operation. `names` are those of its axes before they are fused. Each function
// throws Failure (IllegalSchedule).

#pragma once

#include <optional>

#include "op/plan/wishes.h"
#include "op/text/directives.h"

namespace mlc {

std::optional<int64_t> wished_partials(const Directives& directives);

/// Gives each loop that the directives name a family of its own, so that fusing keeps to it.
void keep_named_loops_apart(Operation& operation, const Directives& directives, const UserNames& names);

/// `op` is that operation after fusing, and `members` tells what its axes were made from.
Wishes wishes_of(const Directives& directives, const Operation& op, const std::vector<AxisList>& members,
                 const UserNames& names);

}  // namespace mlc
