#pragma once

#include <span>
#include <string>
#include <vector>

#include "exec/listing.h"
#include "op/compile.h"

namespace mlc {

/// The operation as a nest of loops in pseudocode, with remarks on caches, registers and kernels. `names` are
/// those of its axes before they were fused, and `listings` those of the whole program.
std::vector<std::string> explain(const LoweredOperation& operation, const UserNames& names,
                                 const Machine& machine, std::span<const KernelListing> listings);

}  // namespace mlc
