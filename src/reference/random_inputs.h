#pragma once

#include <span>

#include "reference/reference.h"

namespace mlc {

// Both fill `inputs`, the memory of the evaluation's inputs, which have no gaps. They read its order and its
// shapes, but not its output.

/// Uniform in [-1, 1) if that keeps every intermediate within the type's range, and else as a stand-in.
void draw_inputs(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
                 const CheckOptions& options);

/// Scaled so that the result is near 1. False if an intermediate leaves the range all the same, which only
/// happens with signs.
bool draw_stand_in(const Expression& expression, const Evaluation& evaluation, StandIn kind,
                   std::span<void* const> inputs, const CheckOptions& options);

}  // namespace mlc
