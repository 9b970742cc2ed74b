// Tasks differ in work, since last blocks are smaller and partial sums may differ by a block. So each thread
// starts where its part of the work begins, which is found by going down the loops with that fraction.

#include "op/lower/block_loops.h"

#include "op/model/block_counts.h"
#include "op/plan/partial_sums.h"

namespace mlc {
namespace {

using exec::Number;

/// The task at which `share` of all the work is done.
int64_t task_at_share(const BlockLoops& loops, double share) {
  const auto start_of = [&](int64_t partial) {
    return static_cast<double>(loops.first_sum_block(partial).constant());
  };
  const double sum_block = static_cast<double>(loops.sums.count) * share;
  int64_t partial = 0;
  while (start_of(partial + 1) <= sum_block) ++partial;
  share = (sum_block - start_of(partial)) / (start_of(partial + 1) - start_of(partial));
  const int64_t row = partial * loops.outer.count + block_at_share(loops.outer, share);
  const int64_t task = row * loops.swept.count + block_at_share(loops.swept, share);
  return task + (share > 0.5 ? 1 : 0);
}

/// In full blocks.
double work_of(const BlockNest& nest) {
  double work = 1;
  for (const BlockLoop& loop : nest.loops) work *= static_cast<double>(loop.count - 1) + loop.last_size;
  return work;
}

/// Rounding must not leave a thread without a task, nor give it one more than an even deal would.
std::vector<int64_t> deal_tasks(const BlockLoops& loops) {
  const int64_t tasks = loops.task_count();
  const int64_t even = ceil_div(tasks, loops.threads);
  const double work = static_cast<double>(loops.partials) * work_of(loops.outer) * work_of(loops.swept);
  const bool even_is_enough =
      static_cast<double>(even) <= work / loops.threads + most_left_over(loops.threads);
  std::vector<int64_t> starts = {0};
  for (int left = loops.threads - 1; left > 0; --left) {
    int64_t start = task_at_share(loops, 1 - static_cast<double>(left) / loops.threads);
    if (even_is_enough) start = std::clamp(start, tasks - even * left, starts.back() + even);
    starts.push_back(std::clamp(start, starts.back() + 1, tasks - left));
  }
  starts.push_back(tasks);
  return starts;
}

}  // namespace

BlockStrides block_strides_of(const Nest& nest) {
  BlockStrides strides(nest.block.size());
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    for (const Operand operand : kOperands) {
      if (nest.block_count(axis) == 1) continue;
      strides[axis][operand] =
          nest.block[axis] * nest.op.axes[axis].strides[operand] * nest.op.types.bytes(operand);
    }
  }
  return strides;
}

BlockLoop block_loop(const Nest& nest, int axis, int64_t extent, const AxisList& edge_axes) {
  const int64_t block = nest.block[axis];
  const int64_t rest = extent % block;
  BlockLoop loop{ceil_div(extent, block)};
  if (rest != 0) loop.last_size = static_cast<double>(rest) / static_cast<double>(block);
  const auto place = std::ranges::find(edge_axes, axis);
  // Of several panels, only the last has the smaller block.
  if (place != edge_axes.end() && rest == nest.op.axes[axis].extent % block) {
    loop.edge_bit = 1U << (place - edge_axes.begin());
  }
  return loop;
}

BlockLoops::BlockLoops(const Nest& nest, const Extents& extents, const BlockStrides& strides,
                       const AxisList& edge_axes)
    : partials(nest.partials),
      partial_bytes(partial_sum_bytes(nest.op)),
      sum_blocks_per_stage(nest.sum_blocks_per_stage),
      touches(nest.op.touches) {
  for (const int axis : nest.axis_order()) {
    BlockLoop loop = block_loop(nest, axis, extents[axis], edge_axes);
    if (loop.count == 1 && loop.edge_bit == 0) continue;
    loop.byte_strides = strides[axis];
    const Level level = nest.level_of(axis);
    (level == Level::Outer ? outer : level == Level::Sum ? sums : swept).add_innermost(loop);
  }
  threads = static_cast<int>(std::min<int64_t>(nest.threads, task_count()));
  first_tasks = deal_tasks(*this);
}

int64_t BlockLoops::bytes_to_next_block(unsigned edges, Operand operand) const {
  int64_t bytes = 0;
  for (const BlockNest* level : {&swept, &sums, &outer}) {
    for (auto loop = level->loops.rbegin(); loop != level->loops.rend(); ++loop) {
      if (loop->count > 1 && (edges & loop->edge_bit) == 0) return bytes + loop->byte_strides[operand];
      bytes -= (loop->count - 1) * loop->byte_strides[operand];
    }
  }
  return bytes;
}

Number BlockLoops::first_sum_block(Number partial) const {
  return partial * (sums.count / partials) + partial * (sums.count % partials) / partials;
}

Number BlockLoops::sum_place(Number index, Number count, SumEnds of_panel) const {
  const int64_t per_stage = sum_blocks_per_stage;
  const Number stage = index / per_stage;
  Number place = kOpensStage | kClosesStage;
  if (per_stage > 1) {
    const Number in_stage = index % per_stage;
    place = equal(in_stage, 0) * kOpensStage +
            max(equal(in_stage, per_stage - 1), equal(index, count - 1)) * kClosesStage;
  }
  if (touches.prepare_output()) place = place + equal(stage, 0) * of_panel.first * kInFirstStage;
  if (touches.last != Touch::None)
    place = place + equal(stage, (count - 1) / per_stage) * of_panel.last * kInLastStage;
  return place;
}

}  // namespace mlc
