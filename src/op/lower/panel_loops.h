#pragma once

#include <optional>
#include <vector>

#include "op/lower/block_loops.h"
#include "op/machine.h"

namespace mlc {

/// The loops within one kind of panel.
struct Panel {
  /// A shared or prepacked input's strides are those in its buffer.
  BlockLoops blocks;
  /// For each shared input, the loops over its blocks: A's strides are in the tensor, and C's in the buffer.
  std::array<BlockNest, 2> packing;
};

/// All loops of a schedule that lie outside its kernels.
struct PanelLoops {
  PanelLoops(const Nest& nest, const Machine& machine);

  /// The extents of a block with these edges.
  Extents extents_at(const Nest& nest, unsigned edges) const;
  /// The loops over the blocks of a full panel.
  const BlockLoops& blocks() const { return kinds.front().blocks; }
  /// The same, if the operation were one panel.
  const BlockLoops& all_blocks() const { return uncut_ ? *uncut_ : blocks(); }

  /// The axes whose last block is an edge, in the order of their edge bits.
  AxisList edge_axes;
  /// Over panels, along the axes of C and of the sum. Their edges are an index into `kinds`.
  BlockNest results;
  BlockNest sums;
  std::vector<Panel> kinds;
  /// The buffer of each shared input.
  std::array<int64_t, 2> shared_bytes{};
  /// That of each prepacked one, and the loops that fill it, as in Panel::packing.
  std::array<int64_t, 2> prepacked_bytes{};
  std::array<BlockNest, 2> prepacking;

 private:
  std::optional<BlockLoops> uncut_;
};

}  // namespace mlc
