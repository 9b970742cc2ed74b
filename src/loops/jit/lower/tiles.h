#pragma once

#include "isa/target.h"
#include "loops/ir/interval.h"

namespace mlc::jit {

/// Reshapes a kernel's loops so that their sums can stay in registers:
///
/// - Unrolled loops, and short vectorized ones, get constant extents, and conditions for their bounds.
/// - Other vectorized loops go through `peel_borders`, and in the end all through `add_whole_versions`.
/// - Long float32 sums are cut into pieces, each of which goes to memory.
ir::Body shape_tiles(ir::Body body, const ir::Ranges& ranges, Target target);

/// A loop that clamps or tests its variable, as a stencil does at the borders, in up to three parts. In the
/// middle one, each minimum, maximum and inequality of that variable has been decided.
std::vector<ir::For> peel_borders(ir::For loop, const ir::Ranges& ranges);

/// Where inequalities guard statements inside a tile, gives the loops around it a copy without them, which
/// runs wherever they hold for the whole tile. If they depend on the loop right around the tile, its range is
/// cut where they start and stop to hold.
ir::Body add_whole_versions(ir::Body body, const ir::Ranges& ranges, Target target);

}  // namespace mlc::jit
