#pragma once

#include <vector>

#include "op/lower/block_nest.h"
#include "op/nest.h"

namespace mlc {

/// Where a block stands in its sum, as bits. Without a buffer for C, each block is a stage of its own.
enum SumPlace : uint8_t { kOpensStage = 1, kClosesStage = 2, kInFirstStage = 4, kInLastStage = 8 };
constexpr unsigned kSumPlaces = 16;

/// Whether a panel has the start of the sum, and its end: 1 or 0.
struct SumEnds {
  exec::Number first = 1;
  exec::Number last = 1;
};

/// The bytes from one block to the next in each tensor, by axis.
using BlockStrides = std::vector<PerOperand<int64_t>>;

/// In the tensors' own memory.
BlockStrides block_strides_of(const Nest& nest);

/// The loop over the blocks that `extent` indices of an axis make.
BlockLoop block_loop(const Nest& nest, int axis, int64_t extent, const AxisList& edge_axes);

/// A schedule's loops over the blocks of a panel, at the three levels that schedule.h shows. A task is one
/// block of C in one partial sum; tasks are numbered in the order of the loops.
struct BlockLoops {
  /// `edge_axes` are those whose last block is an edge, in the order of their bits.
  BlockLoops(const Nest& nest, const Extents& extents, const BlockStrides& strides,
             const AxisList& edge_axes);

  int64_t task_count() const { return partials * outer.count * swept.count; }
  exec::Number first_sum_block(exec::Number partial) const;
  /// The place of block number `index` among the `count` of its partial sum. It tells the first and the
  /// last stage only where a touch depends on them.
  exec::Number sum_place(exec::Number index, exec::Number count, SumEnds of_panel = {}) const;

  /// From a block with these edges to the one that most likely runs next.
  int64_t bytes_to_next_block(unsigned edges, Operand operand) const;

  BlockNest outer;
  BlockNest sums;
  BlockNest swept;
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
