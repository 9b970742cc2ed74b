#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "op/strategy.h"
#include "support/arithmetic.h"

namespace mlc {

/// One size for each axis of an operation.
using Extents = std::vector<int64_t>;

/// How many blocks of a sum may be added one after another before rounding errors call for a second level.
constexpr int64_t kMostBlocksInSequence = 64;

/// A strategy with sizes. Each block is packed, multiplied in register tiles, and written; the blocks run as
///
///     for each partial sum, and each block of the outer axes     } shared among
///       for each block of the k axes                             |
///         for each block of the swept input's own axes           } the threads
struct Schedule : Strategy {
  Extents block;
  /// For each loop of the kernel. That of the lanes counts elements of the fused axes.
  Extents tile;
  /// How many ranges of k are summed apart, each into its own copy of C, for threads to share.
  int64_t partials = 1;
  int threads = 1;
  int64_t sum_blocks = 1;
  /// How many consecutive blocks of k are added up in C's buffer before it is written.
  int64_t sum_blocks_per_stage = 1;

  int64_t block_count(int axis) const { return ceil_div(op.axes[axis].extent, block[axis]); }
  /// Works out what follows from the blocks of k and the partial sums. Call it after changing either.
  void settle_sums();
  /// Whether the loop over the axis's blocks runs inside those over k.
  bool is_swept(int axis) const;
  /// The axis of the innermost loop over blocks, if there is more than one block.
  std::optional<int> innermost_block_axis() const;
  /// All axes, in the order of the kernel's loops.
  AxisList axis_order() const;

  /// The indices of a kernel's loop in a block of the given extents.
  int64_t loop_extent(int axis, const Extents& extents) const;
  /// The axis with unit stride in the tensor's buffer.
  std::optional<int> buffer_unit_axis(Operand operand) const;
  /// The outermost loop of the kernel that makes more than one pass, if it is no sum.
  std::optional<int> slab_axis() const;

 private:
  template <typename Visit>
  void for_each_axis(const Visit& visit) const {
    for (const int axis : loop_order) {
      if (is_lane_loop(axis)) std::for_each(lanes.rbegin(), lanes.rend() - 1, visit);
      visit(axis);
    }
  }
};

}  // namespace mlc
