// Kernels have every size compiled in, so each kind of block needs its own. Blocks differ in two ways: by
// their edges, the axes along which they are a smaller last one, and by their place in the sum, which decides
// whether a kernel sets C or adds to it, and whether it applies the last touch.

#include "op/lower/block_kernels.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kernel/copy.h"
#include "op/lower/block_layout.h"
#include "op/lower/prefetch_list.h"
#include "op/model/cost.h"
#include "op/model/traffic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// Whether all that the kernel writes is whole cache lines, given a C that starts on one.
bool writes_whole_lines(const Kernel& kernel) {
  const int64_t line = kCacheLineBytes / kernel.types.bytes(kC);
  bool has_row = false;
  for (const KernelLoop& loop : kernel.loops) {
    const bool is_row = loop.strides[kC] == 1 && loop.extent % line == 0 &&
                        (!has_tiles(kernel.kind) || (loop.in_lanes && loop.tile % line == 0));
    if (!is_row && loop.strides[kC] % line != 0) return false;
    has_row = has_row || is_row;
  }
  return has_row;
}

/// A list of prefetches has an entry for every few steps of its kernel, so it must stop somewhere.
constexpr double kMostStepsWithPrefetches = 1 << 21;

double tile_steps(const Kernel& kernel) {
  double steps = 1;
  for (const KernelLoop& loop : kernel.loops) steps *= static_cast<double>(ceil_div(loop.extent, loop.tile));
  return steps;
}

bool blocks_start_on_lines(const BlockLoops& loops) {
  const auto is_aligned = [](const BlockLoop& loop) { return loop.byte_strides[kC] % kCacheLineBytes == 0; };
  return std::ranges::all_of(loops.outer.loops, is_aligned) &&
         std::ranges::all_of(loops.swept.loops, is_aligned);
}

/// For each combination of edges and place, whether a block of the sum has it.
std::vector<bool> occurring_sums(const BlockLoops& loops, size_t edge_axes) {
  constexpr int64_t kMostBlocksToVisit = 1 << 14;
  const bool assume_all = loops.sums.count > kMostBlocksToVisit;
  std::vector<bool> occurs(kSumPlaces << edge_axes, assume_all);
  for (int64_t partial = 0; partial < loops.partials && !assume_all; ++partial) {
    const int64_t first = loops.first_sum_block(partial).constant();
    const int64_t count = loops.first_sum_block(partial + 1).constant() - first;
    for (int64_t index = 0; index < count; ++index) {
      occurs[edges_at(loops.sums, first + index) * kSumPlaces + loops.sum_place(index, count).constant()] =
          true;
    }
  }
  return occurs;
}

/// The touches of the main kernel, and of the one that copies C's buffer out if that is due.
using BlockTouches = std::pair<Touches, std::optional<Touches>>;

BlockTouches touches_at(const Nest& nest, unsigned place) {
  const Touches on_c = nest.op.touches.of_part((place & kInFirstStage) != 0, (place & kInLastStage) != 0);
  if (!nest.buffered[kC]) return {on_c, std::nullopt};
  const Touches on_buffer{(place & kOpensStage) != 0 ? Touch::Zero : Touch::None, Touch::None};
  return {on_buffer, (place & kClosesStage) != 0 ? std::optional(on_c) : std::nullopt};
}

/// What a block prefetches of one tensor.
struct Lines {
  PrefetchList list;
  bool of_next_block = false;
  bool is_by_slab = false;
};

/// The times of a block's kernels over the main one's, with 0 for copies that are too short to be worth a
/// list of their own.
PerPhase<double> weights_for_prefetches(const Nest& nest, const Machine& machine) {
  constexpr double kLeastPartOfMain = 0.15;
  const PerPhase<double> cycles = cycles_of_phases(nest, machine);
  PerPhase<double> weights{};
  for (const Phase phase : kPhases) {
    const double part = phase == kMain ? 1 : cycles[phase] / cycles[kMain];
    if (part >= kLeastPartOfMain && std::isfinite(part)) weights[phase] = part;
  }
  return weights;
}

class VariantGenerator {
 public:
  VariantGenerator(const Nest& nest, const PanelLoops& loops, const Machine& machine, exec::Builder& out)
      : nest_(nest),
        loops_(loops),
        machine_(machine),
        out_(out),
        transfers_(plan_traffic(nest, machine).transfers),
        weights_(weights_for_prefetches(nest, machine)) {}

  BlockKernels run() {
    const std::vector<bool> occurs = occurring_sums(loops_.all_blocks(), loops_.edge_axes.size());
    unsigned sum_edges = 0;
    for (const BlockLoop& loop : loops_.all_blocks().sums.loops) sum_edges |= loop.edge_bit;
    for (unsigned edges = 0; edges < 1U << loops_.edge_axes.size(); ++edges) {
      const Extents extents = loops_.extents_at(nest_, edges);
      const BlockLayout layout(nest_, extents, machine_);
      PerOperand<Lines> lines;
      for (const Operand operand : kOperands) {
        int64_t& bytes = kernels_.buffer_bytes[operand];
        if (!nest_.has_common_buffer(operand)) bytes = std::max(bytes, layout.buffer_bytes(operand));
        lines[operand] = lines_to_prefetch(layout, operand, edges);
      }
      std::map<BlockTouches, int> known;
      for (unsigned place = 0; place < kSumPlaces; ++place) {
        if (!occurs[(edges & sum_edges) * kSumPlaces + place]) continue;
        const auto [entry, is_new] = known.emplace(touches_at(nest_, place), kernels_.variants.size());
        if (is_new) kernels_.variants.push_back(generate_variant(extents, layout, lines, entry->first));
        kernels_.cases.push_back({edges * kSumPlaces + place, entry->second});
      }
      kernels_.variant_with_edges.push_back(known.begin()->second);
    }
    return std::move(kernels_);
  }

 private:
  BlockVariant generate_variant(const Extents& extents, const BlockLayout& layout,
                                const PerOperand<Lines>& lines, const BlockTouches& touches) {
    BlockVariant variant{extents};
    PerPhase<std::optional<Kernel>> kernels;
    for (const Operand input : {kA, kB}) {
      if (nest_.buffered[input]) kernels[input] = layout.transfer_kernel(input);
    }
    kernels[kMain].emplace(layout.main_kernel()).touches = touches.first;
    kernels[kMain]->unrolls = machine_.drafting != Drafting::Draft;
    if (touches.second) kernels[kUnpack].emplace(layout.transfer_kernel(kC)).touches = *touches.second;
    for (const Phase phase : kPhases) {
      if (std::optional<Kernel>& kernel = kernels[phase]) add_phase(phase, *kernel, lines, variant);
    }
    return variant;
  }

  void add_phase(Phase phase, Kernel& kernel, const PerOperand<Lines>& lines, BlockVariant& variant) {
    PerOperand<std::span<const int32_t>> own;
    for (const Operand operand : kOperands) {
      own[operand] = share_of(phase, lines[operand]);
      kernel.prefetched_lines[operand] = std::ssize(own[operand]);
    }
    WriterKernels added;
    if (phase < kMain) {
      added.fill(variant.packs[phase] = out_.add_kernel(kernel));
    } else {
      added = (phase == kMain ? variant.main : variant.unpack) =
          add_writer(kernel, phase == kUnpack || !nest_.buffered[kC]);
    }
    for (const Operand operand : kOperands) {
      const int64_t slots = std::max(added[0].prefetch_slots[operand], added[1].prefetch_slots[operand]);
      if (slots == 0) continue;
      const PrefetchList list = stretched(own[operand], slots);
      variant.prefetches[phase][operand] = {out_.add_table(std::as_bytes(std::span(list))),
                                            lines[operand].of_next_block};
    }
  }

  /// Each kernel takes lines in proportion to its time, so that memory is never idle. A slab is needed within
  /// the main kernel, and the lines of C before it is copied out.
  std::span<const int32_t> share_of(Phase phase, const Lines& lines) const {
    const std::span<const int32_t> all = lines.list;
    if (lines.is_by_slab) return phase == kMain ? all : all.first(0);
    const auto lines_before = [&](int end) {
      const int last = lines.of_next_block ? kUnpack : kMain;
      const auto time_before = [&](int next) {
        return std::accumulate(weights_.begin(), weights_.begin() + next, 0.0);
      };
      return end > last ? all.size()
                        : static_cast<size_t>(static_cast<double>(all.size()) *
                                              (time_before(end) / time_before(last + 1)));
    };
    return all.subspan(lines_before(phase), lines_before(phase + 1) - lines_before(phase));
  }

  WriterKernels add_writer(Kernel kernel, bool writes_c) {
    const bool is_streamed = writes_c && transfers_[kC] == Transfer::Streamed;
    if (is_streamed) kernel.stores = can_stream_rows(kernel) ? Stores::StreamedRows : Stores::Prefetched;
    const exec::KernelRef for_any = out_.add_kernel(kernel);
    const bool has_lines =
        is_streamed && blocks_start_on_lines(loops_.all_blocks()) && writes_whole_lines(kernel);
    if (has_lines) kernel.stores = Stores::StreamedLines;
    kernels_.streams = kernels_.streams || kernel.streams();
    return {for_any, has_lines ? out_.add_kernel(kernel) : for_any};
  }

  Lines lines_to_prefetch(const BlockLayout& layout, Operand operand, unsigned edges) const {
    // A list takes longer to write than it saves in one run.
    if (!is_prefetched(transfers_[operand]) || machine_.drafting == Drafting::Draft) return {};
    const Kernel main = layout.main_kernel();
    if (tile_steps(main) > kMostStepsWithPrefetches) return {};
    if (transfers_[operand] == Transfer::PrefetchedBySlab) {
      const int64_t next_block =
          loops_.blocks().bytes_to_next_block(edges, operand) / main.types.bytes(operand);
      PrefetchList list = lines_a_slab_ahead(main, operand, slab_bytes(machine_), next_block);
      if (!list.empty()) return {.list = std::move(list), .is_by_slab = true};
    }
    if (loops_.blocks().bytes_to_next_block(0, operand) == 0) return {};
    if (!nest_.has_own_buffer(operand)) return {lines_touched(main, operand), true};
    // A buffer of C is copied out after this kernel, and an input is packed before the next.
    return {lines_touched(layout.transfer_kernel(operand), operand == kC ? kC : kA), operand != kC};
  }

  const Nest& nest_;
  const PanelLoops& loops_;
  const Machine& machine_;
  exec::Builder& out_;
  PerOperand<Transfer> transfers_;
  PerPhase<double> weights_;
  BlockKernels kernels_;
};

}  // namespace

BlockKernels generate_block_kernels(const Nest& nest, const PanelLoops& loops, const Machine& machine,
                                    exec::Builder& out) {
  return VariantGenerator(nest, loops, machine, out).run();
}

}  // namespace mlc
