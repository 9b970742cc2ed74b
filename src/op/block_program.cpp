#include "op/block_program.h"

#include <algorithm>
#include <atomic>
#include <new>

#include "exec/team.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// The next task in one thread's share. Each has a cache line of its own.
struct alignas(kCacheLineBytes) Cursor {
  std::atomic<int64_t> next;
};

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
  }

  /// Takes tasks from a share that other threads may take from too.
  void claim_tasks(Cursor& cursor, int64_t end) {
    // With several blocks of k, cutting a sweep short would mean packing the held blocks once more.
    const int64_t unit = program_.sums.count > program_.partials ? program_.swept.count : 1;
    for (int64_t first = cursor.next.load(std::memory_order_relaxed); first < end;) {
      const int64_t last = std::min(end, round_up(first + 1 + (end - first) / 8 / unit * unit, unit));
      if (!cursor.next.compare_exchange_weak(first, last, std::memory_order_relaxed)) continue;
      run_tasks(first, last);
      first = last;
    }
  }

  void finish() {
    if (waiting_.kernels != nullptr) run_block(waiting_, waiting_);
    // Streamed stores are not ordered with others.
    if (program_.streams) std::atomic_thread_fence(std::memory_order_seq_cst);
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
      for (int64_t swept = first_swept; swept < end_swept; ++swept) {
        enqueue(locate(program_.swept, swept, held), place);
      }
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

int64_t BlockProgram::first_sum_block(int64_t partial) const {
  return sums.count / partials * partial + sums.count % partials * partial / partials;
}

void BlockProgram::deal_tasks(int most_threads) {
  threads = static_cast<int>(std::min<int64_t>(most_threads, task_count()));
  for (int thread = 0; thread < threads; ++thread) {
    const double sum_block = static_cast<double>(sums.count) * thread / threads;
    int64_t partial = 0;
    while (static_cast<double>(first_sum_block(partial + 1)) <= sum_block) ++partial;
    const auto start = static_cast<double>(first_sum_block(partial));
    double share = (sum_block - start) / (static_cast<double>(first_sum_block(partial + 1)) - start);
    const int64_t row = partial * outer.count + block_at_share(outer, share);
    const int64_t task = row * swept.count + block_at_share(swept, share);
    first_tasks.push_back(task + (share > 0.5 ? 1 : 0));
  }
  first_tasks.push_back(task_count());
}

int64_t BlockProgram::scratch_bytes() const {
  return threads * (scratch_bytes_per_thread + (threads > 1 ? int64_t{sizeof(Cursor)} : 0));
}

void BlockProgram::run(const KernelSet& kernels, const void* a, const void* b, void* c,
                       std::byte* scratch) const {
  if (swapped) std::swap(a, b);
  if (is_one_call) return kernels.function(variants.front().mains.front())(a, b, c, nullptr);
  // Kernels only read A and B; the cast lets one array hold all three.
  const PerOperand<std::byte*> tensors = {static_cast<std::byte*>(const_cast<void*>(a)),
                                          static_cast<std::byte*>(const_cast<void*>(b)),
                                          static_cast<std::byte*>(c)};
  auto* cursors = reinterpret_cast<Cursor*>(scratch + threads * scratch_bytes_per_thread);
  const bool threads_help = threads > 1 && task_count() >= int64_t{4} * threads;
  for (int thread = 0; threads_help && thread < threads; ++thread) {
    new (&cursors[thread]) Cursor{first_tasks[thread]};
  }

  for_each_share(threads, [&](int thread) {
    Walker walker(*this, kernels, tensors, scratch + thread * scratch_bytes_per_thread);
    if (!threads_help) walker.run_tasks(first_tasks[thread], first_tasks[thread + 1]);
    for (int turn = 0; threads_help && turn < threads; ++turn) {
      const int owner = (thread + turn) % threads;
      walker.claim_tasks(cursors[owner], first_tasks[owner + 1]);
    }
    walker.finish();
  });
}

}  // namespace mlc
