#include "op/lower.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "op/block_layout.h"
#include "op/traffic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// Whether all that the kernel writes is whole cache lines, given a C that starts on one.
bool writes_whole_lines(const Kernel& kernel) {
  const int64_t line = kCacheLineBytes / element_bytes(kernel.types.sum);
  const bool has_tiles = kernel.kind == Kernel::Kind::Contract || kernel.kind == Kernel::Kind::Reduce;
  bool has_row = false;
  for (const KernelLoop& loop : kernel.loops) {
    const bool is_row = loop.strides[kC] == 1 && loop.extent % line == 0 &&
                        (!has_tiles || (loop.in_lanes && loop.tile % line == 0));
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

class Lowering {
 public:
  Lowering(const Schedule& schedule, const Machine& machine, KernelSet& kernels)
      : schedule_(schedule),
        op_(schedule.op),
        machine_(machine),
        kernels_(kernels),
        transfers_(plan_traffic(schedule, machine).transfers) {}

  BlockProgram run() {
    build_nests();
    program_.partials = schedule_.partials;
    program_.partial_bytes = round_up(static_cast<int64_t>(op_.bytes(kC)), kCacheLineBytes);
    program_.sum_blocks_per_stage = schedule_.sum_blocks_per_stage;
    program_.deal_tasks(schedule_.threads);
    program_.swapped = schedule_.swapped;
    build_variants();
    place_buffers();
    const BlockKernels& first = program_.variants.front();
    program_.is_one_call = program_.task_count() * program_.sums.count == 1 &&
                           program_.scratch_bytes_per_thread == 0 && !program_.streams &&
                           first.mains[0].prefetch_slots == PerOperand<int64_t>{};
    return std::move(program_);
  }

 private:
  void build_nests() {
    for (const int axis : schedule_.axis_order()) {
      BlockLoop loop{schedule_.block_count(axis)};
      if (loop.count == 1) continue;
      for (const Operand operand : kOperands) {
        loop.byte_strides[operand] =
            schedule_.block[axis] * op_.axes[axis].strides[operand] * element_bytes(op_.types.sum);
      }
      if (const int64_t rest = op_.axes[axis].extent % schedule_.block[axis]; rest != 0) {
        loop.last_size = static_cast<double>(rest) / static_cast<double>(schedule_.block[axis]);
        loop.edge_bit = 1U << ragged_axes_.size();
        ragged_axes_.push_back(axis);
        if (op_.axes[axis].is_sum()) sum_edges_ |= loop.edge_bit;
      }
      blocks_start_on_lines_ = blocks_start_on_lines_ && loop.byte_strides[kC] % kCacheLineBytes == 0;
      BlockNest& nest = op_.axes[axis].is_sum()    ? program_.sums
                        : schedule_.is_swept(axis) ? program_.swept
                                                   : program_.outer;
      nest.loops.push_back(loop);
      nest.count = checked_multiply(nest.count, loop.count);
    }
  }

  /// The edges and places that blocks of k have, as indices of variant_numbers.
  std::vector<bool> occurring_sums() const {
    constexpr int64_t kMostBlocksToVisit = 1 << 14;
    const bool assume_all = program_.sums.count > kMostBlocksToVisit;
    std::vector<bool> occurs(kSumPlaces << ragged_axes_.size(), assume_all);
    for (int64_t partial = 0; partial < program_.partials && !assume_all; ++partial) {
      const int64_t first = program_.first_sum_block(partial);
      const int64_t count = program_.first_sum_block(partial + 1) - first;
      for (int64_t index = 0; index < count; ++index) {
        occurs[locate(program_.sums, first + index).edges * kSumPlaces +
               sum_place(index, count, program_.sum_blocks_per_stage)] = true;
      }
    }
    return occurs;
  }

  void build_variants() {
    const std::vector<bool> occurs = occurring_sums();
    program_.variant_numbers.resize(occurs.size());
    for (unsigned edges = 0; edges < 1U << ragged_axes_.size(); ++edges) {
      std::optional<BlockLayout> layout;
      std::map<std::pair<Touches, std::optional<Touches>>, uint16_t> known;
      for (unsigned place = 0; place < kSumPlaces; ++place) {
        if (!occurs[(edges & sum_edges_) * kSumPlaces + place]) continue;
        if (!layout) layout.emplace(schedule_, extents_at(edges), machine_);
        const auto touches = touches_at(place);
        const auto [entry, is_new] = known.emplace(touches, program_.variants.size());
        if (is_new) program_.variants.push_back(build_variant(*layout, touches.first, touches.second));
        program_.variant_numbers[edges * kSumPlaces + place] = entry->second;
      }
    }
  }

  Extents extents_at(unsigned edges) const {
    Extents extents = schedule_.block;
    for (size_t bit = 0; bit < ragged_axes_.size(); ++bit) {
      const int axis = ragged_axes_[bit];
      if ((edges >> bit & 1) != 0) extents[axis] = op_.axes[axis].extent % schedule_.block[axis];
    }
    return extents;
  }

  /// The touches of the main kernel, and of the one that writes C's buffer out if that is due.
  std::pair<Touches, std::optional<Touches>> touches_at(unsigned place) const {
    const Touches on_c{(place & kInFirstStage) != 0 ? op_.touches.first : Touch::None,
                       (place & kInLastStage) != 0 ? op_.touches.last : Touch::None};
    if (!schedule_.buffered[kC]) return {on_c, std::nullopt};
    const Touches on_buffer{(place & kOpensStage) != 0 ? Touch::Zero : Touch::None, Touch::None};
    return {on_buffer, (place & kClosesStage) != 0 ? std::optional(on_c) : std::nullopt};
  }

  BlockKernels build_variant(const BlockLayout& layout, Touches main_touches,
                             std::optional<Touches> unstage_touches) {
    BlockKernels variant;
    Kernel main = layout.main_kernel();
    main.touches = main_touches;
    for (const Operand operand : kOperands) {
      buffer_bytes_[operand] = std::max(buffer_bytes_[operand], layout.buffer_bytes(operand));
      choose_prefetches(layout, main, operand, variant);
      main.prefetched_lines[operand] = std::ssize(variant.prefetches[operand]);
    }
    for (const Operand input : {kA, kB}) {
      if (schedule_.buffered[input]) variant.packs[input] = kernels_.add(layout.transfer_kernel(input));
    }
    variant.mains = add_writer(main, !schedule_.buffered[kC]);
    if (unstage_touches) {
      Kernel unstage = layout.transfer_kernel(kC);
      unstage.touches = *unstage_touches;
      variant.unstages = add_writer(unstage, true);
    }
    for (const Operand operand : kOperands) {
      const int64_t slots =
          std::max(variant.mains[0].prefetch_slots[operand], variant.mains[1].prefetch_slots[operand]);
      if (slots > 0) variant.prefetches[operand] = stretched(variant.prefetches[operand], slots);
    }
    return variant;
  }

  std::array<KernelRef, 2> add_writer(Kernel kernel, bool writes_c) {
    const KernelRef plain = kernels_.add(kernel);
    kernel.streams = writes_c && transfers_[kC] == Transfer::Streamed && blocks_start_on_lines_ &&
                     writes_whole_lines(kernel);
    program_.streams = program_.streams || kernel.streams;
    return {plain, kernel.streams ? kernels_.add(kernel) : plain};
  }

  void choose_prefetches(const BlockLayout& layout, const Kernel& main, Operand operand,
                         BlockKernels& variant) const {
    if (!is_prefetched(transfers_[operand]) || tile_steps(main) > kMostStepsWithPrefetches) return;
    PrefetchList& lines = variant.prefetches[operand];
    const std::optional<int> innermost = schedule_.innermost_block_axis();
    const int64_t next_block =
        innermost ? schedule_.block[*innermost] * op_.axes[*innermost].strides[operand] : 0;
    if (transfers_[operand] == Transfer::PrefetchedBySlab) {
      lines = lines_a_slab_ahead(main, operand, slab_bytes(machine_), next_block);
    }
    if (!lines.empty() || next_block == 0) return;
    const bool buffered = schedule_.buffered[operand];
    lines = buffered ? lines_touched(layout.transfer_kernel(operand), operand == kC ? kC : kA)
                     : lines_touched(main, operand);
    variant.prefetches_next[operand] = !(buffered && operand == kC);
  }

  void place_buffers() {
    for (const Operand operand : kOperands) {
      if (!schedule_.buffered[operand]) continue;
      program_.buffer_offsets[operand] = program_.scratch_bytes_per_thread;
      program_.scratch_bytes_per_thread += round_up(buffer_bytes_[operand], int64_t{2} * kCacheLineBytes);
    }
  }

  const Schedule& schedule_;
  const Operation& op_;
  const Machine& machine_;
  KernelSet& kernels_;
  PerOperand<Transfer> transfers_;
  BlockProgram program_;
  /// In the order of their edge bits.
  AxisList ragged_axes_;
  unsigned sum_edges_ = 0;
  bool blocks_start_on_lines_ = true;
  PerOperand<int64_t> buffer_bytes_{};
};

}  // namespace

BlockProgram lower(const Schedule& schedule, const Machine& machine, KernelSet& kernels) {
  return Lowering(schedule, machine, kernels).run();
}

}  // namespace mlc
