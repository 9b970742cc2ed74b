#include "op/block_program.h"

#include <algorithm>

#include "support/buffer.h"
#include "support/threads.h"

namespace mlc {
namespace {

/// Where part number `part` starts, if `count` things are dealt into `parts` nearly equal ones.
int64_t start_of_part(int64_t count, int64_t parts, int64_t part) {
  return count / parts * part + count % parts * part / parts;
}

/// One thread's walk through its blocks. Each block runs once the next is known, so that it can prefetch it.
class Walker {
 public:
  Walker(const BlockProgram& program, const KernelSet& kernels, PerOperand<std::byte*> tensors,
         std::byte* scratch)
      : program_(program),
        kernels_(kernels),
        tensors_(tensors),
        scratch_(scratch),
        aligned_(reinterpret_cast<uintptr_t>(tensors[kC]) % kCacheLineBytes == 0) {}

  void run_tasks(int64_t first, int64_t end) {
    const int64_t sweep = program_.swept.count;
    for (int64_t row = first / sweep; row * sweep < end; ++row) {
      run_row(row, std::max<int64_t>(first - row * sweep, 0), std::min(end - row * sweep, sweep));
    }
    if (waiting_.kernels != nullptr) run_block(waiting_, waiting_);
  }

 private:
  struct Block {
    const BlockKernels* kernels = nullptr;
    PerOperand<std::byte*> data{};
  };

  /// What a buffer holds.
  struct Packed {
    const std::byte* source = nullptr;
    int kernel = -1;
    bool operator==(const Packed&) const = default;
  };

  void run_row(int64_t row, int64_t first_swept, int64_t end_swept) {
    const int64_t partial = row / program_.outer.count;
    const BlockPlace outer =
        locate(program_.outer, row % program_.outer.count, {{0, 0, partial * program_.partial_bytes}});
    const int64_t first_sum = program_.first_sum_block(partial);
    const int64_t sum_count = program_.first_sum_block(partial + 1) - first_sum;
    for (int64_t sum = 0; sum < sum_count; ++sum) {
      const BlockPlace held = locate(program_.sums, first_sum + sum, outer);
      const unsigned place = sum_place(sum, sum_count, program_.sum_blocks_per_stage);
      for (int64_t swept = first_swept; swept < end_swept; ++swept)
        enqueue(locate(program_.swept, swept, held), place);
    }
  }

  void enqueue(const BlockPlace& where, unsigned place) {
    Block next{&program_.variants[program_.variant_numbers[where.edges * kSumPlaces + place]]};
    for (const Operand operand : kOperands) next.data[operand] = tensors_[operand] + where.offsets[operand];
    if (waiting_.kernels != nullptr) run_block(waiting_, next);
    waiting_ = next;
  }

  void run_block(const Block& block, const Block& next) {
    const BlockKernels& variant = *block.kernels;
    PerOperand<std::byte*> data = block.data;
    Lookahead lookahead;
    for (const Operand operand : kOperands) {
      lookahead.offsets[operand] = variant.prefetches[operand].data();
      lookahead.bases[operand] = (variant.prefetches_next[operand] ? next : block).data[operand];
      if (program_.buffer_offsets[operand] >= 0) data[operand] = scratch_ + program_.buffer_offsets[operand];
    }
    for (const Operand input : {kA, kB}) {
      const Packed wanted{block.data[input], variant.packs[input].number};
      if (!variant.packs[input].exists() || packed_[input] == wanted) continue;
      kernels_.function(variant.packs[input])(block.data[input], nullptr, data[input], nullptr);
      packed_[input] = wanted;
    }
    kernels_.function(variant.mains[aligned_])(data[kA], data[kB], data[kC], &lookahead);
    if (const KernelRef& unstage = variant.unstages[aligned_]; unstage.exists()) {
      kernels_.function(unstage)(data[kC], nullptr, block.data[kC], nullptr);
    }
  }

  const BlockProgram& program_;
  const KernelSet& kernels_;
  PerOperand<std::byte*> tensors_;
  std::byte* scratch_;
  size_t aligned_;
  Block waiting_;
  std::array<Packed, 2> packed_;
};

}  // namespace

unsigned sum_place(int64_t index, int64_t count, int64_t per_stage) {
  const int64_t stage_start = index / per_stage * per_stage;
  const int64_t stage_end = std::min(stage_start + per_stage, count);
  return (index == stage_start ? kOpensStage : 0) | (index + 1 == stage_end ? kClosesStage : 0) |
         (stage_start == 0 ? kInFirstStage : 0) | (stage_end == count ? kInLastStage : 0);
}

BlockPlace locate(const BlockNest& nest, int64_t index, BlockPlace origin) {
  for (auto loop = nest.loops.rbegin(); loop != nest.loops.rend(); ++loop) {
    const int64_t step = index % loop->count;
    index /= loop->count;
    for (const Operand operand : kOperands) origin.offsets[operand] += step * loop->byte_strides[operand];
    if (step + 1 == loop->count) origin.edges |= loop->edge_bit;
  }
  return origin;
}

int64_t BlockProgram::first_task(int thread) const { return start_of_part(task_count(), threads, thread); }

int64_t BlockProgram::first_sum_block(int64_t partial) const {
  return start_of_part(sums.count, partials, partial);
}

void BlockProgram::run(const KernelSet& kernels, const void* a, const void* b, void* c,
                       std::byte* scratch) const {
  if (swapped) std::swap(a, b);
  if (is_one_call) return kernels.function(variants.front().mains.front())(a, b, c, nullptr);
  // Kernels only read A and B; the cast lets one array hold all three.
  const PerOperand<std::byte*> tensors = {static_cast<std::byte*>(const_cast<void*>(a)),
                                          static_cast<std::byte*>(const_cast<void*>(b)),
                                          static_cast<std::byte*>(c)};
  for_each_share(threads, [&](int thread) {
    Walker(*this, kernels, tensors, scratch + thread * scratch_bytes_per_thread)
        .run_tasks(first_task(thread), first_task(thread + 1));
  });
}

}  // namespace mlc
