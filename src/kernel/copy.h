#pragma once

#include "kernel/kernel.h"
#include "kernel/transposing_tile.h"

namespace mlc {

/// There is one if neighbours in C lie apart in A, so that a copy gathers each vector from several rows.
std::optional<TransposingTile> transposing_tile(const Kernel& kernel, Target target);

/// Generates a Copy or Touch kernel.
GeneratedKernel generate_copy(const Kernel& kernel, Target target);

}  // namespace mlc
