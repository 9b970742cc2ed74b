#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/kernel.h"

namespace mlc {

/// Offsets of cache lines, in units of kListedOffsetUnit.
using PrefetchList = std::vector<int32_t>;

/// The lines that a kernel touches through one of its pointers, in the order of their addresses.
PrefetchList lines_touched(const Kernel& kernel, Operand operand);

/// The same lines slab by slab along the kernel's outermost loop, but one slab ahead: the list ends with the
/// first slab of the block that lies `next_block` elements on. Empty if the block is hardly more than a slab.
PrefetchList lines_a_slab_ahead(const Kernel& kernel, Operand operand, int64_t slab_bytes,
                                int64_t next_block);

/// Repeats entries evenly until there are `slots` of them.
PrefetchList stretched(std::span<const int32_t> lines, int64_t slots);

}  // namespace mlc
