#include "op/block_sizes.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "support/buffer.h"

namespace mlc {
namespace {

/// Fused lanes stay unbroken only if the axes inside a cut one are whole, and those outside it single.
bool may_resize(const Schedule& schedule, int axis) {
  const auto place = std::ranges::find(schedule.lanes, axis);
  if (place == schedule.lanes.end()) return true;
  return std::all_of(schedule.lanes.begin(), place,
                     [&](int inner) { return schedule.block_count(inner) == 1; }) &&
         std::all_of(place + 1, schedule.lanes.end(), [&](int outer) { return schedule.block[outer] == 1; });
}

/// The steps between sizes that keep lines and tiles whole, and that keep only lines whole.
std::array<int64_t, 2> natural_steps(const Schedule& schedule, int axis) {
  const Operation& op = schedule.op;
  const int64_t line = kCacheLineBytes / element_bytes(op.types.sum);
  const PerOperand<double>& sizes = schedule.bytes;
  int64_t step = 1;
  for (const Operand operand : kOperands) {
    const int64_t stride = std::abs(op.axes[axis].strides[operand]);
    const bool matters =
        8 * sizes[operand] >= std::ranges::max(sizes) && stride < (operand == kC ? 256 : 4) * line;
    if (stride != 0 && matters) step = std::max(step, line / std::gcd(line, stride));
  }
  if (!schedule.is_lane_axis(axis)) return {std::lcm(step, schedule.tile[axis]), step};
  int64_t inside = 1;
  for (auto fused = schedule.lanes.begin(); *fused != axis; ++fused) inside *= op.axes[*fused].extent;
  const int64_t width = schedule.tile[schedule.lanes.front()];
  return {std::lcm(step, width / std::gcd(width, inside)), std::lcm(step, line / std::gcd(line, inside))};
}

/// A natural size for about `count` blocks, from `least` to `most`.
int64_t size_for(const Schedule& schedule, int axis, int64_t count, int64_t least, int64_t most) {
  const int64_t extent = schedule.op.axes[axis].extent;
  const int64_t size = std::clamp(ceil_div(extent, count), least, most);
  if (size == extent) return size;
  for (const int64_t step : natural_steps(schedule, axis)) {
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

int64_t smaller_block(const Schedule& schedule, int axis, double factor) {
  const int64_t now = schedule.block[axis];
  if (now == 1 || !may_resize(schedule, axis)) return now;
  const int64_t count = schedule.block_count(axis);
  return size_for(schedule, axis,
                  std::max(count + 1, static_cast<int64_t>(static_cast<double>(count) * factor)), 1, now - 1);
}

int64_t larger_block(const Schedule& schedule, int axis, double factor) {
  const int64_t now = schedule.block[axis];
  const int64_t count = schedule.block_count(axis);
  if (count == 1 || !may_resize(schedule, axis)) return now;
  const auto fewer =
      std::clamp<int64_t>(static_cast<int64_t>(static_cast<double>(count) / factor), 1, count - 1);
  return size_for(schedule, axis, fewer, now + 1, schedule.op.axes[axis].extent);
}

}  // namespace mlc
