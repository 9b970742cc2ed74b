#pragma once

#include "kernel/kernel.h"
#include "kernel/transposing_tile.h"

namespace mlc {

/// There is one if neighbours in C lie apart in A, so that a copy gathers each vector from several rows.
std::optional<TransposingTile> transposing_tile(const Kernel& kernel, Target target);

/// Generates a Copy or Touch kernel.
GeneratedKernel generate_copy(const Kernel& kernel, Target target);

/// The lines at the ends of a streamed row go to memory in pieces, which is slow, so it must have many more.
constexpr int64_t kLeastStreamedRowBytes = 1024;

/// Whether it is a copy of long rows.
bool can_stream_rows(const Kernel& kernel);

}  // namespace mlc
