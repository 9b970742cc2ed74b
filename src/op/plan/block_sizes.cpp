// The sizes that the search for blocks may step to. A natural size is a multiple of the tile, and of a cache
// line in each large tensor that the axis moves by little; among those, one that divides the extent is best.

#include "op/plan/block_sizes.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "support/buffer.h"

namespace mlc {
namespace {

/// Fused lanes stay unbroken only if the axes inside a cut one are whole, and those outside it single.
bool may_resize(const Nest& nest, int axis) {
  const auto place = std::ranges::find(nest.lanes, axis);
  if (place == nest.lanes.end()) return true;
  return std::all_of(nest.lanes.begin(), place, [&](int inner) { return nest.block_count(inner) == 1; }) &&
         std::all_of(place + 1, nest.lanes.end(), [&](int outer) { return nest.block[outer] == 1; });
}

/// The steps between sizes that keep lines and tiles whole, and that keep only lines whole.
std::array<int64_t, 2> natural_steps(const Nest& nest, int axis) {
  const Operation& op = nest.op;
  const auto line_of = [&](DType dtype) { return int64_t{kCacheLineBytes / element_bytes(dtype)}; };
  const PerOperand<double>& sizes = nest.roles.bytes;
  int64_t step = 1;
  for (const Operand operand : kOperands) {
    const int64_t stride = std::abs(op.axes[axis].strides[operand]);
    const int64_t line = line_of(op.types.stored[operand]);
    const bool matters =
        8 * sizes[operand] >= std::ranges::max(sizes) && stride < (operand == kC ? 256 : 4) * line;
    if (stride != 0 && matters) step = std::max(step, line / std::gcd(line, stride));
  }
  if (!nest.roles.is_lane_axis(axis)) return {std::lcm(step, nest.tile[axis]), step};
  int64_t inside = 1;
  for (auto fused = nest.lanes.begin(); *fused != axis; ++fused) inside *= op.axes[*fused].extent;
  const int64_t width = nest.tile[nest.lanes.front()];
  const int64_t line = line_of(op.types.sum);
  return {std::lcm(step, width / std::gcd(width, inside)), std::lcm(step, line / std::gcd(line, inside))};
}

/// A natural size for about `count` blocks, from `least` to `most`.
int64_t size_for(const Nest& nest, int axis, int64_t count, int64_t least, int64_t most) {
  const int64_t extent = nest.op.axes[axis].extent;
  const int64_t size = std::clamp(ceil_div(extent, count), least, most);
  if (size == extent) return size;
  for (const int64_t step : natural_steps(nest, axis)) {
    const int64_t rounded = std::min(round_up(size, step), most / step * step);
    if (rounded < least || 3 * rounded < 2 * size || rounded > 2 * size) continue;
    for (int64_t even = rounded, tries = 0; even >= least && 5 * even >= 4 * rounded && tries < 8;
         even -= step, ++tries) {
      if (extent % even == 0) return even;
    }
    return rounded;
  }
  return size;
}

}  // namespace

int64_t smaller_block(const Nest& nest, int axis, double factor) {
  const int64_t now = nest.block[axis];
  if (now == 1 || !may_resize(nest, axis)) return now;
  const int64_t count = nest.block_count(axis);
  return size_for(nest, axis, std::max(count + 1, static_cast<int64_t>(static_cast<double>(count) * factor)),
                  1, now - 1);
}

int64_t larger_block(const Nest& nest, int axis, double factor) {
  const int64_t now = nest.block[axis];
  const int64_t count = nest.block_count(axis);
  if (count == 1 || !may_resize(nest, axis)) return now;
  const auto fewer =
      std::clamp<int64_t>(static_cast<int64_t>(static_cast<double>(count) / factor), 1, count - 1);
  return size_for(nest, axis, fewer, now + 1, nest.op.axes[axis].extent);
}

}  // namespace mlc
