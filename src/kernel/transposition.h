#pragma once

#include "kernel/kernel.h"
#include "kernel/transposing_tile.h"

namespace mlc {

/// Generates a Copy kernel with this tile. The first `scratch` vector registers are not the tile's.
GeneratedKernel generate_transposition(const Kernel& kernel, Target target, const TransposingTile& tile,
                                       int scratch);

}  // namespace mlc
