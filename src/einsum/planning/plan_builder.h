#pragma once

#include <vector>

#include "einsum/options.h"
#include "einsum/plan.h"
#include "einsum/planning/region.h"
#include "op/machine.h"

namespace mlc {

/// Compiles each operation of the regions, and gives every tensor its place.
Plan build_plan(const Tree& tree, const std::vector<Region>& regions, const CompileOptions& options,
                const Machine& machine);

}  // namespace mlc
