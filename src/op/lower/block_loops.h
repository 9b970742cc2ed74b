#pragma once

#include <vector>

#include "op/lower/block_nest.h"
#include "op/nest.h"

namespace mlc {

/// Where a block stands in its sum, as bits. Without a buffer for C, each block is a stage of its own.
enum SumPlace : uint8_t { kOpensStage = 1, kClosesStage = 2, kInFirstStage = 4, kInLastStage = 8 };
constexpr unsigned kSumPlaces = 16;

/// A schedule's loops over blocks, at the three levels that schedule.h shows. A task is one block of C in one
/// partial sum; tasks are numbered in the order of the loops.
struct BlockLoops {
  /// The last block along the `marked` axis counts as an edge even if it is no smaller.
  BlockLoops(const Nest& nest, std::optional<int> marked);

  int64_t task_count() const { return partials * outer.count * swept.count; }
  exec::Number first_sum_block(exec::Number partial) const;
  /// The place of block number `index` among the `count` of its partial sum. It tells the first and the
  /// last stage only where a touch depends on them.
  exec::Number sum_place(exec::Number index, exec::Number count) const;

  /// From a block with these edges to the one that most likely runs next.
  int64_t bytes_to_next_block(unsigned edges, Operand operand) const;

  BlockNest outer;
  BlockNest sums;
  BlockNest swept;
  /// The axes whose last block is an edge, in the order of their edge bits.
  AxisList ragged_axes;
  int64_t partials;
  int64_t partial_bytes;
  int64_t sum_blocks_per_stage;
  Touches touches;
  /// No more than there are tasks.
  int threads = 1;
  /// Where each thread starts, so that all have equal work, and last the count of tasks.
  std::vector<int64_t> first_tasks;
};

}  // namespace mlc
