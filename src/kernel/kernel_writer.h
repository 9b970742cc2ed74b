#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "isa/assembler.h"
#include "kernel/kernel.h"

namespace mlc {

/// `count` passes of `size` indices each.
struct Passes {
  int64_t count = 0;
  int64_t size = 0;
};

/// Cuts an extent into as few passes of at most `tile` indices as it can, of nearly equal size, so that no
/// pass is left with too few sums to hide the FMA latency. Only the last is not a multiple of `unit`.
std::array<Passes, 3> cut_evenly(int64_t extent, int64_t tile, int64_t unit);

/// The narrowest vectors of the target that hold `elements`, or its widest.
VectorFormat format_for(int64_t elements, DType dtype, Target target);

/// A vector on its way to C.
struct Result {
  Vec value;
  Address to;
  int bytes = 0;
};

/// What the generators share: loops with their remainders, prefetching, and the way results reach C.
class KernelWriter {
 public:
  KernelWriter(const Kernel& kernel, Target target, VectorFormat format);

  Assembler& assembler() { return *assembler_; }
  int64_t lanes() const { return assembler_->format().bytes / element_bytes_; }

  std::array<Passes, 3> passes_of(const KernelLoop& loop) const;

  /// Emits the loops, and `body` inside them once for each size of tile that occurs. `sizes` holds, for each
  /// loop, the indices of the tile at hand. The pointers end where they began.
  void walk(std::span<const KernelLoop> loops, std::span<int64_t> sizes, const std::function<void()>& body);
  /// Like walk for one loop, but emits up to `unroll` tiles in each pass. `body` gets the tile's size and
  /// its place in the pass.
  void walk_unrolled(const KernelLoop& loop, int64_t unroll, const std::function<void(int64_t, Run)>& body);

  /// Spreads the kernel's prefetches over the tiles of these loops. Each tile then calls prefetch_share.
  void spread_prefetches_over(std::span<const KernelLoop> loops);
  void prefetch_share();

  /// Applies the touches and stores; the results may overlap. Destroys their values, and needs two scratch
  /// registers.
  void write_results(std::span<const Result> results, Vecs scratch);

  GeneratedKernel finish() { return {assembler_->finish(), slots_}; }

 private:
  void advance(const KernelLoop& loop, int64_t indices);
  void repeat(int64_t count, const std::function<void()>& body);

  const Kernel& kernel_;
  std::unique_ptr<Assembler> assembler_;
  int64_t element_bytes_;
  PerOperand<double> lines_per_step_{};
  PerOperand<double> lines_owed_{};
  PerOperand<int64_t> slots_{};
};

}  // namespace mlc
