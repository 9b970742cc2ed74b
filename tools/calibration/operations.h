#pragma once

#include "op/machine.h"
#include "op/operation.h"
#include "support/random.h"

namespace mlc::cli {

/// A dense operation of any kind, layout and type, with its axes fused. It takes a core from some
/// microseconds to some milliseconds, and its three tensors have at most `most_bytes` together.
Operation draw_operation(Random& random, const Machine& machine, double most_bytes);

}  // namespace mlc::cli
