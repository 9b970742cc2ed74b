#pragma once

#include "isa/target.h"
#include "loops/ir/interval.h"

namespace mlc::jit {

/// Reshapes a kernel's loops so that their sums can stay in registers:
///
/// - Unrolled loops, and short vectorized ones, get constant extents, with conditions in place of their
/// bounds.
/// - The loops around such a tile get a version without those conditions, for where they hold throughout.
/// - Other vectorized loops lose their borders, where they clamp or test their variable.
/// - Long float32 sums are cut into pieces, each of which goes to memory.
ir::Body shape_tiles(ir::Body body, const ir::Ranges& ranges, Target target);

}  // namespace mlc::jit
