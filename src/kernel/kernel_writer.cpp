#include "kernel/kernel_writer.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

constexpr Pointer kLookahead = 3;

// The last list takes over the register of the lookahead itself, so it is loaded last.
constexpr PerOperand<Pointer> kPrefetchList = {4, 7, kLookahead};
constexpr PerOperand<Pointer> kPrefetchBase = {5, 8, 6};

}  // namespace

std::array<Passes, 3> cut_evenly(int64_t extent, int64_t tile, int64_t unit) {
  const int64_t units = ceil_div(extent, unit);
  const int64_t count = ceil_div(units, ceil_div(tile, unit));
  Passes larger{units % count, (units / count + 1) * unit};
  Passes smaller{count - larger.count, units / count * unit};
  if (extent % unit == 0) return {larger, smaller, Passes{}};
  --smaller.count;
  return {larger, smaller, Passes{1, smaller.size - (units * unit - extent)}};
}

VectorFormat format_for(int64_t elements, DType dtype, Target target) {
  const auto bytes =
      std::clamp<int64_t>(elements * element_bytes(dtype), kChunkBytes, facts_of(target).vector_bytes);
  return {static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes))), real_bytes(dtype)};
}

KernelWriter::KernelWriter(const Kernel& kernel, Target target, VectorFormat format)
    : kernel_(kernel),
      assembler_(make_assembler(target, format)),
      element_bytes_(element_bytes(kernel.types.sum)) {
  for (const Operand operand : kOperands) {
    if (kernel.prefetched_lines[operand] == 0) continue;
    const Address entry{kLookahead, static_cast<int64_t>(operand * sizeof(void*))};
    assembler_->load_pointer(kPrefetchBase[operand], entry + offsetof(Lookahead, bases));
    assembler_->load_pointer(kPrefetchList[operand], entry + offsetof(Lookahead, offsets));
  }
}

void KernelWriter::walk(std::span<const KernelLoop> loops, std::span<int64_t> sizes,
                        const std::function<void()>& body) {
  if (loops.empty()) return body();
  const KernelLoop& loop = loops.front();
  for (const Passes passes : passes_of(loop)) {
    repeat(passes.count, [&] {
      sizes.front() = passes.size;
      walk(loops.subspan(1), sizes.subspan(1), body);
      advance(loop, passes.size);
    });
  }
  advance(loop, -loop.extent);
}

void KernelWriter::walk_unrolled(const KernelLoop& loop, int64_t unroll,
                                 const std::function<void(int64_t, Run)>& body) {
  for (const Passes passes : passes_of(loop)) {
    const auto emit_tiles = [&](int64_t count) {
      for (int tile = 0; tile < count; ++tile) {
        body(passes.size, {tile, static_cast<int>(count)});
        advance(loop, passes.size);
      }
    };
    repeat(passes.count / unroll, [&] { emit_tiles(unroll); });
    emit_tiles(passes.count % unroll);
  }
  advance(loop, -loop.extent);
}

void KernelWriter::spread_prefetches_over(std::span<const KernelLoop> loops) {
  double steps = 1;
  for (const KernelLoop& loop : loops) {
    const std::array<Passes, 3> passes = passes_of(loop);
    steps *= static_cast<double>(passes[0].count + passes[1].count + passes[2].count);
  }
  for (const Operand operand : kOperands) {
    lines_per_step_[operand] = static_cast<double>(kernel_.prefetched_lines[operand]) / steps;
  }
}

void KernelWriter::prefetch_share() {
  for (const Operand operand : kOperands) {
    for (lines_owed_[operand] += lines_per_step_[operand]; lines_owed_[operand] > 0; --lines_owed_[operand]) {
      assembler_->prefetch_listed(kPrefetchBase[operand], {kPrefetchList[operand]});
      assembler_->advance(kPrefetchList[operand], sizeof(int32_t));
      slots_[operand] += assembler_->executions();
    }
  }
}

void KernelWriter::write_results(std::span<const Result> results, Vecs scratch) {
  // All loads come before all stores, since a load also stalls behind a store to its place in another page.
  for (const auto& [value, to, bytes] : results) {
    if (kernel_.touches.first != Touch::Zero) {
      assembler_->load(scratch[0], to, bytes);
      if (kernel_.touches.first == Touch::Relu) assembler_->relu(scratch[0], scratch[1]);
      assembler_->add(value, scratch[0]);
    }
    if (kernel_.touches.last == Touch::Relu) assembler_->relu(value, scratch[0]);
    if (kernel_.touches.last == Touch::Zero) assembler_->zero(value);
  }
  for (const auto& [value, to, bytes] : results) {
    ensure(!kernel_.streams || bytes == assembler_->format().bytes,
           "a streaming kernel writes whole vectors");
    kernel_.streams ? assembler_->stream(to, value, scratch[0]) : assembler_->store(to, value, bytes);
  }
}

std::array<Passes, 3> KernelWriter::passes_of(const KernelLoop& loop) const {
  if (!loop.in_lanes) return cut_evenly(loop.extent, loop.tile, loop.granule);
  const bool writes_lines = kernel_.streams && !loop.is_sum();
  return cut_evenly(loop.extent, loop.tile, writes_lines ? kCacheLineBytes / element_bytes_ : lanes());
}

void KernelWriter::advance(const KernelLoop& loop, int64_t indices) {
  for (const Operand operand : kOperands) {
    assembler_->advance(operand, indices * loop.strides[operand] * element_bytes_);
  }
}

void KernelWriter::repeat(int64_t count, const std::function<void()>& body) {
  // Lines prefetched in advance count only within straight code: a loop would repeat the credit, not the
  // fetch.
  if (count > 1) lines_owed_ = {};
  assembler_->repeat(count, body);
}

}  // namespace mlc
