#pragma once

#include "isa/target.h"
#include "loops/ir/interval.h"

namespace mlc::jit {

/// Where inequalities guard statements inside a tile, gives the loops around it a copy without them, which
/// runs wherever they hold for the whole tile. If they depend on the loop right around the tile, its range is
/// cut where they start and stop to hold.
ir::Body add_whole_versions(ir::Body body, const ir::Ranges& ranges, Target target);

}  // namespace mlc::jit
