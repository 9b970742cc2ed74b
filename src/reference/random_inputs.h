#pragma once

#include <span>

#include "reference/reference.h"

namespace mlc {

// Both fill `inputs`, the memory of the evaluation's inputs, which have no gaps. They read its order and its
// shapes, but not its output.

/// Each in its own type. Uniform in [-1, 1), or over all values of an integer type, if that keeps every
/// intermediate and the result in range, and else as a stand-in.
void draw_inputs(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
                 const CheckOptions& options);

/// Scaled so that a floating result is near 1, as far as the inputs' types allow. False if an intermediate
/// leaves the range all the same, which only happens with signs.
bool draw_stand_in(const Expression& expression, const Evaluation& evaluation, StandIn kind,
                   std::span<void* const> inputs, const CheckOptions& options);

}  // namespace mlc
