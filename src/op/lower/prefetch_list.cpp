// A kernel prefetches from inside its loop over terms, a line every few steps, so that the fetches spread
// over its whole run. Any strides must work, so it computes no address: it reads offsets from a list made
// here.

#include "op/lower/prefetch_list.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// In bytes.
struct Span {
  int64_t count;
  int64_t stride;
};

/// A strided box as runs of adjacent lines.
struct Runs {
  std::vector<Span> outer;  ///< Nearest first.
  int64_t first_byte = 0;
  int64_t length = 0;
};

Runs runs_of(std::span<const KernelLoop> loops, Operand operand, int64_t element) {
  Runs runs{.length = element};
  for (const KernelLoop& loop : loops) {
    const int64_t stride = loop.strides[operand] * element;
    if (stride < 0) runs.first_byte += (loop.extent - 1) * stride;
    if (stride != 0 && loop.extent > 1) runs.outer.push_back({loop.extent, std::abs(stride)});
  }
  std::ranges::sort(runs.outer, {}, &Span::stride);
  auto span = runs.outer.begin();
  for (; span != runs.outer.end() && span->stride < runs.length + kCacheLineBytes / 2; ++span) {
    runs.length += (span->count - 1) * span->stride;
  }
  runs.outer.erase(runs.outer.begin(), span);
  return runs;
}

/// An offset too far for an entry wraps around, which only wastes a hint.
int32_t entry(int64_t offset) { return static_cast<int32_t>(offset / kListedOffsetUnit); }

void append_lines(std::span<const Span> outer, int64_t start, int64_t length, bool aligned,
                  PrefetchList& lines) {
  if (outer.empty()) {
    for (int64_t offset = 0; offset < length; offset += kCacheLineBytes) {
      lines.push_back(entry(start + offset));
    }
    // Where runs start anywhere, the last bytes may lie in one line more.
    if (!aligned) lines.push_back(entry(start + length - 1));
    return;
  }
  for (int64_t index = 0; index < outer.back().count; ++index) {
    append_lines(outer.first(outer.size() - 1), start + index * outer.back().stride, length, aligned, lines);
  }
}

void append_box(std::span<const KernelLoop> loops, Operand operand, int64_t element, int64_t start,
                PrefetchList& lines) {
  const Runs runs = runs_of(loops, operand, element);
  const bool aligned = runs.length % kCacheLineBytes == 0 && std::ranges::all_of(runs.outer, [](Span span) {
                         return span.stride % kCacheLineBytes == 0;
                       });
  append_lines(runs.outer, start + runs.first_byte, runs.length, aligned, lines);
}

}  // namespace

PrefetchList lines_touched(const Kernel& kernel, Operand operand) {
  PrefetchList lines;
  append_box(kernel.loops, operand, kernel.types.bytes(operand), 0, lines);
  return lines;
}

PrefetchList lines_a_slab_ahead(const Kernel& kernel, Operand operand, int64_t slab_bytes,
                                int64_t next_block) {
  const int64_t element = kernel.types.bytes(operand);
  std::vector<KernelLoop> slab = kernel.loops;
  const auto loop =
      std::ranges::find_if(slab, [](const KernelLoop& each) { return each.extent > each.tile; });
  if (loop == slab.end() || loop->strides[operand] == 0) return {};

  int64_t block_bytes = element;
  for (const KernelLoop& each : slab) block_bytes *= each.strides[operand] != 0 ? each.extent : 1;
  const int64_t extent = loop->extent;
  const int64_t whole_lines = ceil_div(kCacheLineBytes, std::abs(loop->strides[operand]) * element);
  const int64_t thickness =
      round_up(ceil_div(extent, ceil_div(block_bytes, slab_bytes)), std::max(loop->tile, whole_lines));
  if (2 * thickness > extent) return {};

  PrefetchList lines;
  for (int64_t start = thickness; start < extent; start += thickness) {
    loop->extent = std::min(thickness, extent - start);
    append_box(slab, operand, element, start * loop->strides[operand] * element, lines);
  }
  loop->extent = thickness;
  append_box(slab, operand, element, next_block * element, lines);
  return lines;
}

PrefetchList stretched(std::span<const int32_t> lines, int64_t slots) {
  PrefetchList result(static_cast<size_t>(slots));
  const double step = static_cast<double>(lines.size()) / static_cast<double>(slots);
  for (size_t slot = 0; slot < result.size(); ++slot) {
    result[slot] = lines[static_cast<size_t>(static_cast<double>(slot) * step)];
  }
  return result;
}

}  // namespace mlc
