#pragma once

#include <optional>
#include <vector>

#include "loops/ir/interval.h"

/// A margin is a linear form that is at least 0 where an inequality holds.
namespace mlc::jit {

/// That of `left <= right`, or of `left < right`, for indices that depend on variables alone.
std::optional<ir::Linear> margin_of(const ir::Expr& inequality, const ir::Ranges& ranges);

/// Which passes of a loop an inequality is to hold in.
enum class Holds : uint8_t { InAll, InSome };

/// The margin in the pass where it is least, or greatest. Nothing unless it is linear in the loop's variable.
std::optional<ir::Linear> margin_over(const ir::For& loop, const ir::Linear& margin, Holds holds);

/// `middle` is the loop as it may run where all margins, each linear in its variable, are at least 0. Gives
/// it that range, between what is left of `loop` on either side.
std::vector<ir::For> cut_at_margins(const ir::For& loop, ir::For middle,
                                    const std::vector<ir::Linear>& margins, const ir::Ranges& ranges);

}  // namespace mlc::jit
