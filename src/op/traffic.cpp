#include "op/traffic.h"

#include <algorithm>
#include <cmath>

#include "op/footprint.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// The shortest run that a hardware prefetcher speeds up.
constexpr int64_t kLeastLinesInStream = 24;
/// With more FMAs for each vector, the prefetcher falls behind even on a stream from L3.
constexpr double kMostUsesInStream = 24;

/// Where there is no L3, the other cores' L2 stands in.
double last_cache_bytes(const Machine& machine) {
  return static_cast<double>(std::max(machine.caches.l3, 8 * machine.caches.l2));
}

double total_bytes(const Schedule& schedule) {
  return schedule.resident_bytes(kA) + schedule.resident_bytes(kB) + schedule.resident_bytes(kC);
}

/// How much of the data that is reused only after `bytes` have gone by has left the last cache, from 0 to 1.
double part_in_memory(double bytes, const Machine& machine) {
  return std::clamp(bytes / (machine.prices().usable_part_of_l3 * last_cache_bytes(machine)) - 1, 0.0, 1.0);
}

/// Whether C is large, and would have left the cache before anyone reads it.
bool outgrows_cache(const Schedule& schedule, const Machine& machine) {
  return schedule.resident_bytes(kC) > last_cache_bytes(machine) / 4 &&
         part_in_memory(total_bytes(schedule), machine) > 0;
}

/// Whether the kernel that writes C would cover whole, aligned cache lines. Lowering has the last word.
bool writes_whole_lines(const Schedule& schedule) {
  const Operation& op = schedule.op;
  const AxisList& order = schedule.memory_orders[kC];
  const int64_t line = kCacheLineBytes / element_bytes(op.types.sum);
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

/// The FMAs for each vector's worth of the tensor.
double uses_per_vector(const Schedule& schedule, Operand operand, const Machine& machine) {
  const double uses = operand == kC ? schedule.terms : schedule.reuse(operand);
  if (schedule.lanes.empty()) return uses;
  const int64_t length = schedule.loop_extent(schedule.lanes.front(), schedule.block);
  return uses * static_cast<double>(round_up(length, machine.lanes(schedule.op.types.sum))) /
         static_cast<double>(length);
}

/// How many runs of the tensor a kernel works through side by side; 0 unless they are long and read only
/// once.
double streams_of(const Schedule& schedule, Operand operand, const Machine& machine) {
  const auto makes_passes = [&](int axis) {
    return schedule.loop_extent(axis, schedule.block) > schedule.tile[axis];
  };
  const Prices& prices = machine.prices();
  const bool is_far = part_in_memory(total_bytes(schedule), machine) > 0;
  const double most_uses = is_far ? prices.most_uses_in_far_stream : kMostUsesInStream;
  if (uses_per_vector(schedule, operand, machine) > most_uses) return 0;
  int inner_loop = -1;
  for (const int axis : schedule.loop_order) {
    if (schedule.side_of(axis) == Side::Sum || !makes_passes(axis)) continue;
    if (!schedule.op.axes[axis].moves(operand)) return 0;
    inner_loop = axis;
  }
  double streams = 1;
  for (const int axis : schedule.memory_orders[operand]) {
    const Axis& info = schedule.op.axes[axis];
    if (schedule.is_lane_axis(axis) ||
        std::abs(info.strides[operand]) * element_bytes(schedule.op.types.sum) <
            kLeastLinesInStream * kCacheLineBytes) {
      continue;
    }
    streams *= static_cast<double>(info.is_sum() ? schedule.block[axis]
                                                 : std::min(schedule.tile[axis], schedule.block[axis]));
  }
  if (streams > prices.most_streams) return 0;
  const Footprint tile = footprint(schedule, operand, Box::Tile, machine);
  const double tile_run = tile.lines / tile.runs;
  if (tile_run >= kLeastLinesInStream) return streams;
  if (inner_loop < 0) return 0;

  // Short runs serve if the next tile continues them.
  const auto stride = static_cast<double>(schedule.op.axes[inner_loop].strides[operand] *
                                          element_bytes(schedule.op.types.sum)) /
                      kCacheLineBytes;
  const bool is_continued =
      stride > 0 && stride * static_cast<double>(schedule.tile[inner_loop]) <= tile_run &&
      stride * static_cast<double>(schedule.loop_extent(inner_loop, schedule.block)) >= kLeastLinesInStream;
  return is_continued ? streams : 0;
}

}  // namespace

bool should_stream(const Schedule& schedule, const Machine& machine) {
  const Operation& op = schedule.op;
  if (!outgrows_cache(schedule, machine) || op.touches.first != Touch::Zero || schedule.partials > 1 ||
      schedule.sum_blocks > schedule.sum_blocks_per_stage) {
    return false;
  }
  return !schedule.lanes_are_summed() && writes_whole_lines(schedule);
}

double fetch_cycles(double bytes, const Machine& machine) {
  if (bytes <= static_cast<double>(machine.caches.l2) / 2) return 0;
  const Prices& prices = machine.prices();
  return std::lerp(prices.l3_line, prices.memory_line, part_in_memory(bytes, machine));
}

double sequential_factor(double streams, const Prices& prices) {
  return prices.one_stream_factor - prices.gain_per_doubled_streams * std::log2(std::min(streams, 8.0));
}

Traffic plan_traffic(const Schedule& schedule, const Machine& machine) {
  const std::optional<int> innermost = schedule.innermost_block_axis();
  const std::optional<int> slab = schedule.slab_axis();
  Traffic traffic;
  PerOperand<double> streams{};
  for (const Operand operand : kOperands) {
    const auto moves_along = [&](std::optional<int> axis) {
      return axis && schedule.op.axes[*axis].moves(operand);
    };
    const bool changes = !innermost || moves_along(innermost);
    const bool in_place = !schedule.buffered[operand];
    traffic.passes_through[operand] = in_place && changes && moves_along(slab);
    Transfer& transfer = traffic.transfers[operand];
    if (fetch_cycles(schedule.resident_bytes(operand), machine) == 0) {
      transfer = Transfer::Cached;
    } else if (operand == kC && should_stream(schedule, machine)) {
      transfer = Transfer::Streamed;
    } else {
      transfer = traffic.passes_through[operand] ? Transfer::PrefetchedBySlab
                 : moves_along(innermost)        ? Transfer::PrefetchedByBlock
                                                 : Transfer::OnDemand;
      if (in_place && changes) traffic.streams += streams[operand] = streams_of(schedule, operand, machine);
    }
  }
  if (traffic.streams < 2 || traffic.streams > machine.prices().most_streams) return traffic;
  for (const Operand operand : kOperands) {
    if (streams[operand] == 0) continue;
    traffic.transfers[operand] = Transfer::Sequential;
    traffic.passes_through[operand] = true;
  }
  return traffic;
}

}  // namespace mlc
