#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "op/strategy.h"
#include "support/buffer.h"

namespace mlc {

/// What a box of a strided tensor occupies.
struct Footprint {
  double runs = 1;  ///< Unbroken stretches of memory.
  double lines = 1;
  /// The cache that it needs. Strides with a large power of two in them use few of the sets, so this may be
  /// many times its size.
  double cache_bytes = 0;
};

/// `way_bytes` is the power of two at which addresses map to the same set again.
template <typename ExtentOf>
Footprint footprint(const Strategy& strategy, Operand operand, int64_t way_bytes, const ExtentOf& extent_of) {
  const int64_t element = element_bytes(strategy.op.dtype);
  int64_t run = element;
  int64_t gap_bits = kCacheLineBytes;
  double runs = 1;
  double places_in_way = 1;
  int64_t finest_step = way_bytes;
  for (const int axis : strategy.memory_orders[operand]) {
    const int64_t stride = std::abs(strategy.op.axes[axis].strides[operand]) * element;
    const int64_t extent = extent_of(axis);
    if (runs == 1 && stride < run + kCacheLineBytes / 2) {
      run += (extent - 1) * stride;
      continue;
    }
    gap_bits |= stride;
    if (extent == 1) continue;
    const int64_t step = std::min(stride & -stride, way_bytes);
    runs *= static_cast<double>(extent);
    places_in_way *=
        std::min(static_cast<double>(extent), static_cast<double>(way_bytes) / static_cast<double>(step));
    finest_step = std::min(finest_step, step);
  }
  const int64_t alignment = gap_bits & -gap_bits;
  const auto run_bytes =
      static_cast<double>(((run + alignment - 1) & -alignment) + kCacheLineBytes - alignment);
  const double share_of_sets = std::min({1.0, run_bytes * places_in_way / static_cast<double>(way_bytes),
                                         run_bytes / static_cast<double>(finest_step)});
  return {runs, runs * run_bytes / kCacheLineBytes, runs * run_bytes / share_of_sets};
}

}  // namespace mlc
