// Writes the loops that schedule.h shows as statements of a program. A share of the fork gets ranges of
// tasks, which may begin and end within a row, the tasks that sweep past the same held blocks.
//
// Two things carry over from block to block. A buffer remembers what it holds, so a block that stays is
// packed once. And where a kernel prefetches the next block, each block waits to run until the next is known,
// which may be in another range.

#include "op/lower/walk.h"

#include <cstddef>
#include <utility>

#include "op/lower/block_layout.h"
#include "op/model/cost.h"
#include "support/buffer.h"

namespace mlc {
namespace {

using exec::Number;

constexpr int kLookaheadSlots = sizeof(Lookahead) / sizeof(int64_t);
constexpr int kListSlots = offsetof(Lookahead, offsets) / sizeof(int64_t);
constexpr int kBaseSlots = offsetof(Lookahead, bases) / sizeof(int64_t);
constexpr int64_t kNoBlock = -1;

int64_t scratch_of_share(const BlockKernels& kernels) {
  int64_t bytes = 0;
  for (const int64_t of_buffer : kernels.buffer_bytes) bytes += padded_for_sharing(of_buffer);
  return bytes;
}

bool prefetches_next_block(const BlockVariant& variant) {
  return std::ranges::any_of(variant.prefetches, [](const auto& of_phase) {
    return std::ranges::any_of(of_phase, [](const auto& each) { return each && each->of_next_block; });
  });
}

/// Writes the fork over the tasks of one panel.
class WalkWriter {
 public:
  WalkWriter(const BlockLoops& loops, const BlockKernels& kernels, exec::Builder& out,
             const PerOperand<Number>& tensors, SumEnds ends)
      : loops_(loops),
        kernels_(kernels),
        out_(out),
        tensors_(tensors),
        ends_(ends),
        has_variants_(kernels_.variants.size() > 1),
        cases_(has_variants_ ? kernels_.cases : std::vector<exec::Switch::Case>(1)) {}

  void open_share(Number scratch) {
    for (const Operand operand : kOperands) {
      if (kernels_.buffer_bytes[operand] == 0) continue;
      buffers_[operand] = scratch;
      scratch = scratch + padded_for_sharing(kernels_.buffer_bytes[operand]);
      if (operand == kC || loops_.task_count() * loops_.sums.count == 1) continue;
      memo_slots_[operand] = out_.take_slots(2);
      out_.assign(memo_slots_[operand], 0);
    }
    if (kernels_.streams) is_aligned_ = equal(tensors_[kC] % kCacheLineBytes, 0);
    if (std::ranges::any_of(kernels_.variants, prefetches_next_block)) {
      waiting_ = {{out_.variable(0), out_.variable(0), out_.variable(0)}, out_.variable(kNoBlock)};
    }
  }

  void run_tasks(Number begin, Number end) {
    const int64_t sweep = loops_.swept.count;
    const bool rows_are_whole = sweep == 1 || loops_.threads == 1;
    out_.loop(begin / sweep, (end + (sweep - 1)) / sweep, [&](Number row) {
      if (rows_are_whole) return run_row(row, 0, sweep);
      run_row(row, max(begin - row * sweep, 0), min(end - row * sweep, sweep));
    });
  }

  void close_share() {
    if (waiting_) run_block(*waiting_, *waiting_);
    // Streamed stores are not ordered with others.
    if (kernels_.streams) out_.fence();
  }

 private:
  struct Block {
    PerOperand<Number> addresses;
    /// A key of `cases_`.
    Number kind;
  };

  void run_row(Number row, Number first_swept, Number end_swept) {
    const Number partial = loops_.partials == 1 ? 0 : row / loops_.outer.count;
    BlockPlace origin{tensors_};
    origin.addresses[kC] = origin.addresses[kC] + partial * loops_.partial_bytes;
    origin = locate(loops_.outer, loops_.partials == 1 ? row : row % loops_.outer.count, origin);
    const Number first_sum = loops_.first_sum_block(partial);
    const Number sum_count = loops_.first_sum_block(partial + 1) - first_sum;
    out_.loop(0, sum_count, [&](Number sum) {
      const BlockPlace held = locate(loops_.sums, first_sum + sum, origin);
      const Number place = has_variants_ ? loops_.sum_place(sum, sum_count, ends_) : 0;
      out_.loop(first_swept, end_swept, [&](Number swept) {
        const BlockPlace block = locate(loops_.swept, swept, held);
        reach({block.addresses, has_variants_ ? block.edges * kSumPlaces + place : 0});
      });
    });
  }

  void reach(const Block& block) {
    if (!waiting_) return run_block(block, block);
    run_block(*waiting_, block);
    for (const Operand operand : kOperands) {
      out_.assign(waiting_->addresses[operand].slot(), block.addresses[operand]);
    }
    out_.assign(waiting_->kind.slot(), block.kind);
  }

  void run_block(const Block& block, const Block& next) {
    out_.choose(block.kind, cases_, [&](int number) {
      const BlockVariant& variant = kernels_.variants[number];
      const auto seen = [&](Operand operand) { return buffers_[operand].value_or(block.addresses[operand]); };
      const auto ahead = [&](Phase phase) { return lookahead(variant.prefetches[phase], block, next); };
      for (const Operand input : {kA, kB}) {
        if (!buffers_[input]) continue;
        out_.call(variant.packs[input].function,
                  {block.addresses[input], 0, seen(input), ahead(Phase(input))}, memo_slots_[input]);
      }
      call_writer(variant.main, {seen(kA), seen(kB), seen(kC), ahead(kMain)});
      if (variant.unpack.front().exists())
        call_writer(variant.unpack, {seen(kC), 0, block.addresses[kC], ahead(kUnpack)});
    });
  }

  /// Fills in a Lookahead in the frame, if the kernel reads one, and gives its address.
  Number lookahead(const PerOperand<std::optional<BlockVariant::Prefetches>>& lists, const Block& block,
                   const Block& next) {
    std::optional<int> first;
    for (const Operand operand : kOperands) {
      const std::optional<BlockVariant::Prefetches>& prefetches = lists[operand];
      if (!prefetches) continue;
      if (!first) first = out_.take_slots(kLookaheadSlots);
      out_.assign_table(*first + kListSlots + operand, prefetches->table);
      out_.assign(*first + kBaseSlots + operand,
                  (prefetches->of_next_block ? next : block).addresses[operand]);
    }
    return first ? out_.address_of(*first) : 0;
  }

  void call_writer(const WriterKernels& writers, const std::array<Number, 4>& arguments) {
    if (writers[0].function == writers[1].function) return out_.call(writers[0].function, arguments);
    out_.choose(is_aligned_, exec::cases_below(writers.size()),
                [&](int which) { out_.call(writers[which].function, arguments); });
  }

  const BlockLoops& loops_;
  const BlockKernels& kernels_;
  exec::Builder& out_;
  PerOperand<Number> tensors_;
  SumEnds ends_;
  bool has_variants_;
  std::vector<exec::Switch::Case> cases_;

  PerOperand<std::optional<Number>> buffers_;
  PerOperand<int> memo_slots_{};
  /// Whether C starts on a cache line.
  Number is_aligned_;
  std::optional<Block> waiting_;
};

/// Each block of the input goes to its place in the buffer. To a copy, the input is A and the buffer C.
void write_packing(const Walk& walk, const BlockNest& blocks, Operand input, const BlockPlace& origin,
                   exec::Builder& out) {
  const BlockKernels& kernels = walk.kernels;
  const auto pack = [&](Number index) {
    const BlockPlace block = locate(blocks, index, origin);
    out.choose(block.edges, exec::cases_below(kernels.variant_with_edges.size()), [&](int edges) {
      out.call(kernels.variants[kernels.variant_with_edges[edges]].packs[input].function,
               {block.addresses[kA], 0, block.addresses[kC], 0});
    });
  };
  const auto shares = static_cast<int>(std::min<int64_t>(walk.threads, blocks.count));
  out.fork(
      {.shares = shares, .end = blocks.count, .length = length_of(walk.seconds)}, [](Number /*share*/) {},
      [&](Number begin, Number end) { out.loop(begin, end, pack); });
}

void write_panel(const Walk& walk, const Panel& panel, PerOperand<Number> tensors, SumEnds ends,
                 Number scratch, exec::Builder& out) {
  for (const Operand input : {kA, kB}) {
    if (walk.loops.shared_bytes[input] == 0) continue;
    write_packing(walk, panel.packing[input], input, {{tensors[input], 0, scratch}}, out);
    tensors[input] = std::exchange(scratch, scratch + walk.loops.shared_bytes[input]);
  }
  const BlockLoops& loops = panel.blocks;
  WalkWriter writer(loops, walk.kernels, out, tensors, ends);
  // With several blocks of the sum, cutting a row short would mean packing its held blocks once more.
  const int64_t granule = loops.sums.count > loops.partials ? loops.swept.count : 1;
  out.fork(
      {loops.threads, 0, loops.task_count(), loops.first_tasks, granule, length_of(walk.seconds)},
      [&](Number share) { writer.open_share(scratch + share * scratch_of_share(walk.kernels)); },
      [&](Number begin, Number end) { writer.run_tasks(begin, end); }, [&] { writer.close_share(); });
}

}  // namespace

Walk::Walk(const Nest& nest, const Machine& machine, exec::Builder& out)
    : swapped(nest.roles.swapped),
      seconds(estimate(nest, machine).cycles / machine.prices().cycles_per_second),
      threads(nest.threads),
      loops(nest, machine),
      kernels(generate_block_kernels(nest, loops, machine, out)) {}

int64_t Walk::scratch_bytes() const {
  return loops.shared_bytes[kA] + loops.shared_bytes[kB] + loops.blocks().threads * scratch_of_share(kernels);
}

void Walk::write_prepacking(exec::Builder& out, Operand input, Number tensor, Number buffer) const {
  write_packing(*this, loops.prepacking[turned(input)], turned(input), {{tensor, 0, buffer}}, out);
}

void Walk::write(exec::Builder& out, PerOperand<Number> tensors, Number scratch) const {
  if (swapped) std::swap(tensors[kA], tensors[kB]);
  out.loop(0, loops.results.count, [&](Number result) {
    const BlockPlace origin = locate(loops.results, result, {tensors});
    out.loop(0, loops.sums.count, [&](Number sum) {
      const BlockPlace panel = locate(loops.sums, sum, origin);
      const SumEnds ends{equal(sum, 0), equal(sum, loops.sums.count - 1)};
      out.choose(panel.edges, exec::cases_below(loops.kinds.size()), [&](int kind) {
        write_panel(*this, loops.kinds[kind], panel.addresses, ends, scratch, out);
      });
    });
  });
}

}  // namespace mlc
