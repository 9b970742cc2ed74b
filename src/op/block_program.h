#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernel/kernel_set.h"
#include "op/block_nest.h"
#include "op/prefetch_list.h"

namespace mlc {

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
  /// Where each thread starts, and last the count of tasks. One that is done early helps the others.
  std::vector<int64_t> first_tasks;
  bool swapped = false;
  bool streams = false;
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

  int64_t first_sum_block(int64_t partial) const;
  /// Sets the threads, no more than there are tasks, and gives each an equal share of the work.
  void deal_tasks(int most_threads);
  int64_t scratch_bytes() const;

  void run(const KernelSet& kernels, const void* a, const void* b, void* c, std::byte* scratch) const;
};

}  // namespace mlc
