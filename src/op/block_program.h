#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernel/kernel_set.h"
#include "op/prefetch_list.h"

namespace mlc {

/// A loop over the blocks of one axis.
struct BlockLoop {
  int64_t count = 1;
  PerOperand<int64_t> byte_strides{};
  /// Nonzero if the last block is smaller: the bit that marks it in a block's edges.
  unsigned edge_bit = 0;
};

/// Nested loops over blocks, outermost first, numbered as one.
struct BlockNest {
  std::vector<BlockLoop> loops;
  int64_t count = 1;
};

/// Where a block of k stands in its sum, as bits. A stage is the run of blocks that are added up in C's
/// buffer; without a buffer, each block is its own stage.
enum SumPlace : uint8_t { kOpensStage = 1, kClosesStage = 2, kInFirstStage = 4, kInLastStage = 8 };
constexpr unsigned kSumPlaces = 16;

unsigned sum_place(int64_t index, int64_t count, int64_t per_stage);

/// What runs for one block.
struct BlockKernels {
  std::array<KernelRef, 2> packs;
  /// These two come in pairs: for any C, and for one that starts on a cache line.
  std::array<KernelRef, 2> mains;
  std::array<KernelRef, 2> unstages;
  PerOperand<PrefetchList> prefetches;
  /// Whether a list is relative to the next block, and not to this one.
  PerOperand<bool> prefetches_next{};
};

/// A schedule with its kernels, ready to run.
struct BlockProgram {
  BlockNest outer;
  BlockNest sums;
  BlockNest swept;
  int64_t partials = 1;
  int64_t partial_bytes = 0;
  int64_t sum_blocks_per_stage = 1;
  int threads = 1;
  bool swapped = false;
  /// One block, with no buffer and no prefetch: small jobs skip the walk.
  bool is_one_call = false;
  /// Within each thread's scratch memory; negative for a tensor that is used in place.
  PerOperand<int64_t> buffer_offsets = {-1, -1, -1};
  int64_t scratch_bytes_per_thread = 0;

  std::vector<BlockKernels> variants;
  /// Indexed by edges * kSumPlaces + place.
  std::vector<uint16_t> variant_numbers;

  /// The blocks of C, in all partial sums, that threads share out.
  int64_t task_count() const { return partials * outer.count * swept.count; }
  int64_t first_task(int thread) const;
  int64_t first_sum_block(int64_t partial) const;

  void run(const KernelSet& kernels, const void* a, const void* b, void* c, std::byte* scratch) const;
};

/// A block, as offsets into the tensors and the axes along which it is a smaller last one.
struct BlockPlace {
  PerOperand<int64_t> offsets{};
  unsigned edges = 0;
};

/// Adds the place of block number `index` of the nest to `origin`.
BlockPlace locate(const BlockNest& nest, int64_t index, BlockPlace origin = {});

}  // namespace mlc
