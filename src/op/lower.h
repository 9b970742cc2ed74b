#pragma once

#include "kernel/kernel_set.h"
#include "op/block_program.h"
#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

/// Generates the kernels of every kind of block that occurs, and the loops that call them. With partial sums,
/// C stands for the first of that many dense copies, each partial_bytes after the last.
BlockProgram lower(const Schedule& schedule, const Machine& machine, KernelSet& kernels);

}  // namespace mlc
