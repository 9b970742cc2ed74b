#pragma once

#include <cstdint>
#include <vector>

#include "einsum/planning/cost_oracle.h"
#include "einsum/planning/region.h"
#include "einsum/tree.h"

namespace mlc {

// Regions come in an order in which they can run.

/// Each operation by itself.
std::vector<Region> unsliced_regions(const Tree& tree);

/// Slices chains of operations whose intermediates would otherwise go to memory and back, where the model
/// finds that faster.
std::vector<Region> slice_for_cache(const Tree& tree, CostOracle& costs);

/// Slices as little as it can to keep the intermediates within `budget` bytes, if that can be done.
std::vector<Region> slice_for_memory(const Tree& tree, int64_t budget, CostOracle& costs);

}  // namespace mlc
