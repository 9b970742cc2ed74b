#pragma once

#include "kernel/kernel.h"

namespace mlc {

/// Whether neighbours in C lie apart in A, so that a copy gathers each vector from several rows.
bool is_transposing(const Kernel& kernel);

/// Generates a Copy or Touch kernel.
GeneratedKernel generate_copy(const Kernel& kernel, Target target);

}  // namespace mlc
