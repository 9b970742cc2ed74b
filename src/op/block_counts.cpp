#include "op/block_counts.h"

#include <algorithm>
#include <cmath>

namespace mlc {

BlockCounts::BlockCounts(const Schedule& schedule) {
  for (int axis = 0; axis < std::ssize(schedule.block); ++axis) {
    const Axis& info = schedule.op.axes[axis];
    if (info.moves(kA) && info.moves(kB) && info.moves(kC)) batch *= static_cast<double>(info.extent);
    if (info.extent == schedule.block[axis]) continue;
    const double exact = static_cast<double>(info.extent) / static_cast<double>(schedule.block[axis]);
    const auto count = static_cast<double>(schedule.block_count(axis));
    ragged_axes += count != exact ? 1 : 0;
    work *= exact;
    (info.is_sum() ? sum_blocks : tasks) *= count;
    if (!info.is_sum()) task_work *= exact;
    if (!info.is_sum() && !info.moves(schedule.held)) swept *= count;
    for (const Operand operand : kOperands) {
      info.moves(operand) ? own_work[operand] *= exact : foreign[operand] *= count;
    }
  }
  const int64_t per_stage = schedule.sum_blocks_per_stage;
  stages = std::ceil(sum_blocks / static_cast<double>(per_stage));
  if (per_stage > 1) swept = 1;
  for (const int axis : schedule.loop_order) {
    tiles[static_cast<size_t>(schedule.side_of(axis))] *=
        static_cast<double>(ceil_div(schedule.loop_extent(axis, schedule.block), schedule.tile[axis]));
  }
}

double BlockCounts::visits(const Schedule& schedule, Operand operand) const {
  if (operand == kC) return swept > 1 ? sum_blocks : static_cast<double>(schedule.partials);
  const double by_every_thread = std::min<double>(schedule.threads, foreign[operand]);
  if (own_work[operand] <= 1) return by_every_thread;
  const bool stays = operand == schedule.held ? stages == sum_blocks : swept * sum_blocks == 1;
  if (!stays) return foreign[operand];
  // Where two threads meet within a sweep, both take up its held blocks.
  return std::min(foreign[operand], 1 + (schedule.threads - 1) * sum_blocks / own_work[operand]);
}

double BlockCounts::busiest_share(const Schedule& schedule) const {
  if (schedule.threads == 1) return 1;
  const double partials = std::min(static_cast<double>(schedule.partials), sum_blocks);
  const double largest_task = std::ceil(sum_blocks / partials) / sum_blocks / task_work;
  const double most_tasks = std::ceil(tasks * partials / schedule.threads);
  // Unequal tasks are dealt by their work, which leaves less than one of them over.
  const double left_over = schedule.threads == 2 ? 0.5 : 1;
  return std::min(most_tasks * largest_task, 1.0 / schedule.threads + left_over * largest_task);
}

}  // namespace mlc
