#pragma once

#include <string>
#include <vector>

#include "kernel/listing.h"
#include "op/block_program.h"
#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

/// A schedule's axes, tensors, loops and kernels, a few lines for people to read.
std::vector<std::string> describe(const Schedule& schedule, const BlockProgram& program,
                                  const Machine& machine, const std::vector<KernelListing>& listings);

}  // namespace mlc
