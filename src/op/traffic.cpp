#include "op/traffic.h"

#include <algorithm>

#include "support/buffer.h"

namespace mlc {
namespace {

constexpr double kL3LineCycles = 9;
constexpr double kMemoryLineCycles = 15;

/// Other cores and other tensors want their part of L3 too.
double usable_l3(const Machine& machine) {
  return static_cast<double>(std::max(machine.caches.l3 / 4, 2 * machine.caches.l2));
}

/// Whether the kernel that writes C would cover whole, aligned cache lines. Lowering has the last word.
bool writes_whole_lines(const Schedule& schedule) {
  const Operation& op = schedule.op;
  const AxisList& order = schedule.memory_orders[kC];
  const int64_t line = kCacheLineBytes / element_bytes(op.dtype);
  if (order.empty()) return false;
  const bool staged = schedule.buffered[kC];
  const bool starts_in_lanes = schedule.is_lane_axis(order.front());
  if (starts_in_lanes && !staged && schedule.tile[schedule.lanes.front()] % line != 0) return false;

  const auto joins_run = [&](size_t place) {
    if (place == 0 || (staged && schedule.has_lanes_in_place(kC))) return true;
    if (starts_in_lanes) return place < schedule.lanes.size() && schedule.lanes[place] == order[place];
    return staged && !schedule.is_lane_axis(order[place]);
  };
  int64_t run = 1;
  size_t place = 0;
  for (; place < order.size() && op.axes[order[place]].strides[kC] == run && joins_run(place); ++place) {
    run *= schedule.block[order[place]];
  }
  return run % line == 0 && std::all_of(order.begin() + static_cast<ptrdiff_t>(place), order.end(),
                                        [&](int axis) { return op.axes[axis].strides[kC] % line == 0; });
}

bool should_stream(const Schedule& schedule, const Machine& machine) {
  const Operation& op = schedule.op;
  if (op.resident_bytes(kC) <= usable_l3(machine) || op.touches.first != Touch::Zero ||
      schedule.sum_blocks() > 1)
    return false;
  const bool has_scalar_results =
      !schedule.lanes.empty() && schedule.side_of(schedule.lanes.front()) == Side::Sum;
  return !has_scalar_results && writes_whole_lines(schedule);
}

}  // namespace

double fetch_cycles(double bytes, const Machine& machine) {
  if (bytes <= static_cast<double>(machine.caches.l2) / 2) return 0;
  return bytes <= usable_l3(machine) ? kL3LineCycles : kMemoryLineCycles;
}

PerOperand<Transfer> choose_transfers(const Schedule& schedule, const Machine& machine) {
  const std::optional<int> innermost = schedule.innermost_block_axis();
  const std::optional<int> slab = schedule.slab_axis();
  const auto choose = [&](Operand operand) {
    const auto moves_along = [&](std::optional<int> axis) {
      return axis && schedule.op.axes[*axis].moves(operand);
    };
    if (fetch_cycles(schedule.op.resident_bytes(operand), machine) == 0) return Transfer::Cached;
    if (operand == kC && should_stream(schedule, machine)) return Transfer::Streamed;
    if (!schedule.buffered[operand] && moves_along(slab)) return Transfer::PrefetchedBySlab;
    return moves_along(innermost) ? Transfer::PrefetchedByBlock : Transfer::OnDemand;
  };
  return {choose(kA), choose(kB), choose(kC)};
}

}  // namespace mlc
