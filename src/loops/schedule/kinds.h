#pragma once

#include <optional>
#include <string>

#include "loops/schedule/place.h"

namespace mlc::ir {

/// The most copies of a statement that unrolled loops may make together.
constexpr int64_t kMostUnrolledPasses = 1024;

/// Why the loop may not run as this kind, if there is a reason.
std::optional<std::string> objection_to(const For& loop, LoopKind kind, const Place& place);

/// Refuses the step unless the loop may run as the kind that it has.
void check_kind(const For& loop, const Place& place);

/// Refuses the step if a loop stands inside one whose kind does not allow its own.
void check_nesting(const Program& program);

}  // namespace mlc::ir
