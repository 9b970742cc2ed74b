#pragma once

#include <span>
#include <string_view>

#include "exec/listing.h"
#include "op/compile.h"

namespace mlc {

/// Gives the listing of each of the operation's kernels its arguments and its work. One that has them from an
/// earlier use only gains `where`, which is such as "step 2".
void describe_kernel_uses(const LoweredOperation& operation, const UserNames& names, std::string_view where,
                          const exec::Program& program, std::span<KernelListing> listings);

}  // namespace mlc
