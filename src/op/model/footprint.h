#pragma once

#include <cstdint>

#include "op/nest.h"

namespace mlc {

/// Addresses this far apart map to the same set of L1.
constexpr int64_t kL1WayBytes = 4096;

/// What a box of a strided tensor occupies.
struct Footprint {
  double runs = 1;  ///< Unbroken stretches of memory.
  double lines = 1;
  /// The cache that it needs. Strides with a large power of two in them use few of the sets, so this may be
  /// many times its size.
  double cache_bytes = 0;
  /// Of 4 KiB: even where the system grants huge pages, a hypervisor may not.
  double pages = 1;
};

/// Parts of a block. The smaller two are weighed against L1, the others against L2.
enum class Box : uint8_t {
  Tile,   ///< What one register tile reads over the block's whole sum.
  Sides,  ///< The same for all tiles of one index of the batch axes.
  Slab,   ///< One pass of the kernel's outermost loop.
  Block,
};

/// In the tensor's own memory.
Footprint footprint(const Nest& nest, Operand operand, Box box, const Machine& machine);

/// In its buffer, without padding.
double buffer_bytes(const Nest& nest, Operand operand, Box box);

}  // namespace mlc
