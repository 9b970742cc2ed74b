#include "op/schedule.h"

#include <cmath>

namespace mlc {

void Schedule::settle_sums() {
  sum_blocks = 1;
  for (int axis = 0; axis < std::ssize(op.axes); ++axis) {
    if (op.axes[axis].is_sum() && block[axis] < op.axes[axis].extent) {
      sum_blocks = checked_multiply(sum_blocks, block_count(axis));
    }
  }
  const int64_t count = ceil_div(sum_blocks, partials);
  // A long sum is added up in two levels, the first of them in C's buffer.
  const bool is_long = count > kMostBlocksInSequence;
  sum_blocks_per_stage = prefers_staging && is_narrow ? count : 1;
  if (is_long) sum_blocks_per_stage = static_cast<int64_t>(std::ceil(std::sqrt(static_cast<double>(count))));
  buffered[kC] = prefers_staging || is_long;
}

bool Schedule::is_swept(int axis) const {
  return !op.axes[axis].is_sum() && !op.axes[axis].moves(held) && sum_blocks_per_stage == 1;
}

AxisList Schedule::axis_order() const {
  AxisList order;
  for_each_axis([&](int axis) { order.push_back(axis); });
  return order;
}

std::optional<int> Schedule::innermost_block_axis() const {
  const bool sweeps = sum_blocks_per_stage == 1;
  std::optional<int> innermost;
  int deepest = 0;
  for_each_axis([&](int axis) {
    const Axis& info = op.axes[axis];
    const int depth = info.is_sum() ? 1 : sweeps && !info.moves(held) ? 2 : 0;
    if (block[axis] == info.extent || depth < deepest) return;
    deepest = depth;
    innermost = axis;
  });
  return innermost;
}

int64_t Schedule::loop_extent(int axis, const Extents& extents) const {
  if (!is_lane_loop(axis)) return extents[axis];
  int64_t length = 1;
  for (const int fused : lanes) length *= extents[fused];
  return length;
}

std::optional<int> Schedule::buffer_unit_axis(Operand operand) const {
  if (!lanes.empty() && spans(operand, lanes.front())) return lanes.front();
  const AxisList& order = memory_orders[operand];
  if (order.empty()) return std::nullopt;
  // Scalars are read along k or across the tile. Either serves, so take the one that needs no transposition.
  if (operand == kC || order.front() == loop_order.back() || tile[order.front()] > 1) return order.front();
  const auto across = std::find_if(loop_order.rbegin(), loop_order.rend(),
                                   [&](int axis) { return side_of(axis) == Side::B && tile[axis] > 1; });
  return across == loop_order.rend() ? order.front() : *across;
}

std::optional<int> Schedule::slab_axis() const {
  for (const int axis : loop_order) {
    if (side_of(axis) != Side::Sum && loop_extent(axis, block) > tile[axis]) return axis;
  }
  return std::nullopt;
}

}  // namespace mlc
