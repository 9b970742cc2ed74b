#pragma once

#include <array>
#include <optional>
#include <vector>

#include "exec/builder.h"
#include "op/lower/panel_loops.h"
#include "op/machine.h"
#include "op/model/traffic.h"
#include "op/nest.h"

namespace mlc {

/// A kernel for any C, and one for a C that starts on a cache line, which may stream whole lines.
using WriterKernels = std::array<exec::KernelRef, 2>;

/// What runs for one kind of block.
struct BlockVariant {
  struct Prefetches {
    /// The program's table with the list of lines.
    int table = 0;
    /// Whether it counts from the next block, and not from this one.
    bool of_next_block = false;
  };

  Extents extents;
  std::array<exec::KernelRef, 2> packs;
  WriterKernels main;
  /// Copies C's buffer out, if that is due.
  WriterKernels unpack;
  /// What each kernel fetches of each tensor.
  PerPhase<PerOperand<std::optional<Prefetches>>> prefetches;
};

struct BlockKernels {
  std::vector<BlockVariant> variants;
  /// From a block's edges * kSumPlaces + its place in the sum, to its variant.
  std::vector<exec::Switch::Case> cases;
  /// For each combination of edges, a variant that has them.
  std::vector<int> variant_with_edges;
  /// For each share. 0 for a tensor that is used in place, or has a common buffer.
  PerOperand<int64_t> buffer_bytes{};
  bool streams = false;
};

/// Generates the kernels of every kind of block that occurs.
BlockKernels generate_block_kernels(const Nest& nest, const PanelLoops& loops, const Machine& machine,
                                    exec::Builder& out);

}  // namespace mlc
