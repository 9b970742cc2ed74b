#pragma once

#include <array>

#include "op/nest.h"

namespace mlc {

/// Unequal tasks are dealt by their work, which leaves a thread at most this much of a task over.
constexpr double most_left_over(int threads) { return threads == 2 ? 0.5 : 1; }

/// How many blocks and tiles a schedule has. Counts that stand for work take a smaller last block as a
/// fraction.
struct BlockCounts {
  explicit BlockCounts(const Nest& nest);

  /// How often each block of the tensor is taken up anew, by any thread.
  double visits(const Nest& nest, Operand operand) const;
  /// How often each block of a shared input is packed.
  double packings(Operand input) const { return foreign_panels[input]; }
  /// The part of all the work that falls to the thread with the most.
  double busiest_share(const Nest& nest) const;
  double tiles_on(Side side) const { return tiles[static_cast<size_t>(side)]; }

  double result_tiles() const { return tiles_on(Side::A) * tiles_on(Side::B) * tiles_on(Side::Batch); }

  /// All blocks.
  double work = 1;
  /// The blocks of C, counted whole and as work.
  double tasks = 1;
  double task_work = 1;
  double sum_blocks;
  double stages = 1;
  /// The blocks of a panel that sweep past one held block.
  double swept = 1;
  /// The panels along the axes of C, and along those of the sum.
  double task_panels = 1;
  double sum_panels = 1;
  /// Along the axes that move each tensor, and along the others.
  PerOperand<double> own_work = {1, 1, 1};
  PerOperand<double> foreign = {1, 1, 1};
  PerOperand<double> foreign_panels = {1, 1, 1};
  /// The product of the batch axes' extents.
  double batch = 1;
  int ragged_axes = 0;
  /// In one block, by side.
  std::array<double, 4> tiles = {1, 1, 1, 1};
};

}  // namespace mlc
