#pragma once

#include "loops/ir/stmt.h"

namespace mlc::jit {

/// Decides how the loops run on a CPU. Afterwards none is bound to a GPU, no parallel loop lies inside
/// another, and a vectorized loop holds only serial and unrolled ones.
ir::Body settle_loop_kinds(ir::Body body, int threads);

}  // namespace mlc::jit
