// A task is one block of C with its whole sum, or with one partial sum: the unit that threads share out. A
// tensor's own axes are those that move it; each block along a foreign axis needs the same data again.

#include "op/model/block_counts.h"

#include <algorithm>
#include <cmath>

namespace mlc {

BlockCounts::BlockCounts(const Nest& nest) : sum_blocks(static_cast<double>(nest.sum_blocks)) {
  for (int axis = 0; axis < std::ssize(nest.block); ++axis) {
    const Axis& info = nest.op.axes[axis];
    if (info.moves(kA) && info.moves(kB) && info.moves(kC)) batch *= static_cast<double>(info.extent);
    if (info.extent == nest.block[axis]) continue;
    const double exact = static_cast<double>(info.extent) / static_cast<double>(nest.block[axis]);
    const auto count = static_cast<double>(nest.block_count(axis));
    const double panels = nest.panel.empty() ? 1 : static_cast<double>(nest.panel_count(axis));
    (info.is_sum() ? sum_panels : task_panels) *= panels;
    ragged_axes += count != exact ? 1 : 0;
    work *= exact;
    if (!info.is_sum()) {
      tasks *= count;
      task_work *= exact;
    }
    if (nest.level_of(axis) == Level::Swept) swept *= count / panels;
    for (const Operand operand : kOperands) {
      own_work[operand] *= info.moves(operand) ? exact : 1;
      foreign[operand] *= info.moves(operand) ? 1 : count;
      foreign_panels[operand] *= info.moves(operand) ? 1 : panels;
    }
  }
  stages = std::ceil(sum_blocks / static_cast<double>(nest.sum_blocks_per_stage));
  for (const int axis : nest.loop_order) {
    tiles[static_cast<size_t>(nest.roles.side_of(axis))] *=
        static_cast<double>(ceil_div(nest.loop_extent(axis), nest.tile[axis]));
  }
}

double BlockCounts::visits(const Nest& nest, Operand operand) const {
  if (operand == kC) return swept > 1 ? sum_blocks : static_cast<double>(nest.partials) * sum_panels;
  if (own_work[operand] <= 1) return std::min(nest.threads * task_panels, foreign[operand]);
  const bool stays = operand == nest.held ? stages == sum_blocks : swept * sum_blocks == sum_panels;
  if (!stays) return foreign[operand];
  // Where two threads meet within a sweep, both take up its held blocks.
  return std::min(foreign[operand], foreign_panels[operand] +
                                        (nest.threads - 1) * task_panels * sum_blocks / own_work[operand]);
}

double BlockCounts::busiest_share(const Nest& nest) const {
  if (nest.threads == 1) return 1;
  const double partials = std::min(static_cast<double>(nest.partials), sum_blocks);
  const double largest_task = std::ceil(sum_blocks / partials) / sum_blocks / task_work * task_panels;
  const double most_tasks = std::ceil(tasks / task_panels * partials / nest.threads);
  return std::min(most_tasks * largest_task,
                  1.0 / nest.threads + most_left_over(nest.threads) * largest_task);
}

}  // namespace mlc
