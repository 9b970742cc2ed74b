#pragma once

#include <cstdint>
#include <vector>

#include "exec/builder.h"

namespace mlc {

/// A loop over the blocks of one axis.
struct BlockLoop {
  int64_t count = 1;
  PerOperand<int64_t> byte_strides{};
  /// Nonzero if the last block is smaller, or differs otherwise: the bit that marks it in a block's edges.
  unsigned edge_bit = 0;
  /// The last block, as a part of a full one.
  double last_size = 1;
};

/// Nested loops over blocks, outermost first, numbered as one.
struct BlockNest {
  std::vector<BlockLoop> loops;
  int64_t count = 1;

  void add_innermost(const BlockLoop& loop);
};

/// A block, as its addresses in the tensors and the axes along which it is a smaller last one.
struct BlockPlace {
  PerOperand<exec::Number> addresses;
  exec::Number edges;
};

/// Adds the place of block number `index` of the nest to `origin`.
BlockPlace locate(const BlockNest& nest, exec::Number index, BlockPlace origin = {});

/// The edges alone, which is much quicker.
unsigned edges_at(const BlockNest& nest, int64_t index);

/// The block at which `share` of the nest's work is done. Leaves in `share` how far into that block that is.
int64_t block_at_share(const BlockNest& nest, double& share);

}  // namespace mlc
