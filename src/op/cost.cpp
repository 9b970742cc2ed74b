#include "op/cost.h"

#include <cmath>

#include "op/footprint.h"
#include "op/kernel_cost.h"
#include "op/traffic.h"

namespace mlc {
namespace {

constexpr int64_t kL1WayBytes = 4096;
constexpr int64_t kL2WayBytes = 65536;
/// The parts of the caches that blocks may count on.
constexpr double kUsableL1 = 0.8;
constexpr double kUsableL2 = 0.7;

constexpr double kL2LineCycles = 2.5;
constexpr double kStreamedLineCycles = 7;
/// What starting a new run of memory costs, in lines: the page is opened, and the prefetchers start over.
constexpr double kRunCostInLines = 1.5;
constexpr double kBlockOverheadCycles = 120;
constexpr double kForkCycles = 5000;
/// Each axis with a smaller last block doubles the kernels.
constexpr double kRaggedAxisPenalty = 0.002;
constexpr int kFreeRaggedAxes = 3;

/// Blocks are kept this small in lines, since their lists of prefetches take room as well.
constexpr double kMostListedLines = 16384;

/// The most terms added one after another in a register. With 512, 0.1f sums to within 4e-6.
double most_terms_in_sequence(DType dtype) { return real_bytes(dtype) == 4 ? 512 : 1024; }

double excess_of(double amount, double limit) { return amount > limit ? std::log2(amount / limit) : 0; }

struct BlockExtents {
  const Extents& extents;
  int64_t operator()(int axis) const { return extents[axis]; }
};

class Model {
 public:
  Model(const Schedule& schedule, const Machine& machine)
      : schedule_(schedule), op_(schedule.op), machine_(machine) {
    for (const Operand operand : kOperands) {
      if (is_present(operand)) total_bytes_ += op_.resident_bytes(operand);
    }
  }

  double hopeful_cycles() const {
    double copies = 0;
    double memory = 0;
    for (const Operand operand : kOperands) {
      if (!is_present(operand)) continue;
      const Footprint box = footprint(schedule_, operand, kL2WayBytes, block());
      const double lines = box.lines;
      memory += (lines + kRunCostInLines * box.runs) *
                std::min(first_fetch_cycles(operand), operand == kC ? kStreamedLineCycles : 1e9);
      if (schedule_.buffered[operand]) copies += copy_cycles(operand, buffer_bytes(operand, block()), lines);
    }
    return overlapped(kernel_cycles(), memory) + copies;
  }

  Estimate estimate() {
    count_blocks();
    const PerOperand<Transfer> transfers = choose_transfers(schedule_, machine_);
    for (const Operand operand : kOperands) {
      if (is_present(operand)) account_for(operand, transfers[operand]);
    }
    const double kernels = overlapped(kernel_cycles(), blocks_ * lines_into_l1() * kL2LineCycles, 0.1);
    const double cycles =
        (overlapped(kernels, background_cycles_) + serial_cycles_ + blocks_ * kBlockOverheadCycles) *
        (1 + kRaggedAxisPenalty * ragged_axes_ * (ragged_axes_ > kFreeRaggedAxes ? 10 : 1));
    excess_ += excess_of(l2_bytes_, kUsableL2 * static_cast<double>(machine_.caches.l2)) +
               excess_of(terms_in_sequence(), most_terms_in_sequence(op_.dtype));
    return {cycles * busiest_share() + (schedule_.threads > 1 ? kForkCycles : 0), excess_};
  }

 private:
  bool is_present(Operand operand) const { return operand == kC || operand < op_.input_count; }
  BlockExtents block() const { return {schedule_.block}; }

  double first_fetch_cycles(Operand operand) const {
    return fetch_cycles(op_.resident_bytes(operand), machine_) == 0 ? 0
                                                                    : fetch_cycles(total_bytes_, machine_);
  }

  template <typename ExtentOf>
  double buffer_bytes(Operand operand, const ExtentOf& extent_of) const {
    double bytes = element_bytes(op_.dtype);
    for (int axis = 0; axis < std::ssize(op_.axes); ++axis) {
      if (schedule_.spans(operand, axis)) bytes *= static_cast<double>(extent_of(axis));
    }
    return bytes;
  }

  double kernel_cycles() const {
    if (op_.has_tiles()) return tile_cycles(schedule_, machine_);
    return op_.elements(kC) * copy_cycles_per_element(schedule_, kA, machine_);
  }

  double copy_cycles(Operand operand, double buffer_bytes, double tensor_lines) const {
    const double instructions =
        buffer_bytes / element_bytes(op_.dtype) * copy_cycles_per_element(schedule_, operand, machine_);
    return overlapped(instructions, (tensor_lines + buffer_bytes / kCacheLineBytes) * kL2LineCycles, 0.5);
  }

  void count_blocks() {
    const int64_t per_stage = schedule_.sum_blocks_per_stage();
    for (int axis = 0; axis < std::ssize(op_.axes); ++axis) {
      const Axis& info = op_.axes[axis];
      const int64_t count = schedule_.block_count(axis);
      const double exact = static_cast<double>(info.extent) / static_cast<double>(schedule_.block[axis]);
      ragged_axes_ += count * schedule_.block[axis] != info.extent ? 1 : 0;
      blocks_ *= exact;
      if (!info.is_sum()) tasks_ *= static_cast<double>(count), full_tasks_ *= exact;
      if (info.is_sum()) sum_blocks_ *= static_cast<double>(count);
      if (!info.is_sum() && !info.moves(schedule_.held) && per_stage == 1)
        swept_blocks_ *= static_cast<double>(count);
      if (info.moves(kA) && info.moves(kB) && info.moves(kC)) batch_ *= static_cast<double>(info.extent);
      for (const Operand operand : kOperands) {
        (info.moves(operand) ? own_blocks_ : foreign_blocks_)[operand] *=
            info.moves(operand) ? exact : static_cast<double>(count);
      }
    }
    stages_ = std::ceil(sum_blocks_ / static_cast<double>(per_stage));
  }

  /// How often each of the tensor's blocks is taken up.
  double visits(Operand operand) const {
    if (operand == kC) return swept_blocks_ > 1 ? sum_blocks_ : static_cast<double>(schedule_.partials);
    const double by_every_thread = std::min<double>(schedule_.threads, foreign_blocks_[operand]);
    if (own_blocks_[operand] <= 1) return by_every_thread;
    const bool stays = operand == schedule_.held ? stages_ == sum_blocks_ : swept_blocks_ * sum_blocks_ == 1;
    if (!stays) return foreign_blocks_[operand];
    return 1 + (by_every_thread - 1) * std::min(1.0, sum_blocks_ / own_blocks_[operand]);
  }

  void account_for(Operand operand, Transfer transfer) {
    const Footprint box = footprint(schedule_, operand, kL2WayBytes, block());
    block_lines_[operand] = box.lines;
    const double lines = own_blocks_[operand] * (box.lines + kRunCostInLines * box.runs);
    const double again =
        std::min(first_fetch_cycles(operand), fetch_cycles(2 * op_.bytes(operand) / batch_, machine_));
    const double memory = transfer == Transfer::Streamed
                              ? lines * kStreamedLineCycles
                              : lines * (first_fetch_cycles(operand) + (visits(operand) - 1) * again);
    const bool buffered = schedule_.buffered[operand];
    double copies = 0;
    if (buffered) {
      const double bytes = buffer_bytes(operand, block());
      copies = own_blocks_[operand] * (operand == kC ? stages_ : visits(operand)) *
               copy_cycles(operand, bytes, box.lines);
      l2_bytes_ += bytes;
    }
    const bool in_background =
        transfer != Transfer::OnDemand && !(transfer == Transfer::Streamed && buffered);
    background_cycles_ += in_background ? memory : 0;
    serial_cycles_ += overlapped(copies, in_background ? 0 : memory, 0.5);
    l2_bytes_ += cache_needed(operand, transfer, box);
    if (transfer == Transfer::PrefetchedByBlock || transfer == Transfer::PrefetchedBySlab) {
      excess_ += excess_of(box.lines, kMostListedLines);
    }
  }

  /// The L2 that the tensor's own memory takes up while a block is worked on.
  double cache_needed(Operand operand, Transfer transfer, const Footprint& box) const {
    const bool buffered = schedule_.buffered[operand];
    if (transfer == Transfer::Streamed) return 0;
    if (transfer == Transfer::PrefetchedByBlock) return box.cache_bytes * (buffered ? 1 : 2);
    if (buffered) return 0;
    const std::optional<int> axis = schedule_.slab_axis();
    if (!axis || !op_.axes[*axis].moves(operand)) return box.cache_bytes;
    const double slabs = static_cast<double>(schedule_.loop_extent(*axis, schedule_.block)) /
                         static_cast<double>(schedule_.tile[*axis]);
    const Footprint slab = footprint(schedule_, operand, kL2WayBytes, [&](int other) {
      return other == *axis                                                   ? schedule_.tile[other]
             : schedule_.is_lane_axis(other) && schedule_.is_lane_loop(*axis) ? 1
                                                                              : schedule_.block[other];
    });
    const double ahead = std::min(box.lines * kCacheLineBytes, static_cast<double>(slab_bytes(machine_)));
    return transfer == Transfer::Cached ? box.lines * kCacheLineBytes / slabs
                                        : 2 * std::max(slab.cache_bytes, ahead);
  }

  /// An input as the kernel reads it for one tile, and all the other side's tiles if `whole_side`.
  Footprint panel(Operand input, bool whole_side) const {
    const auto extent_of = [&](int axis) {
      const Side side = schedule_.side_of(axis);
      if (side == Side::Sum || (whole_side && side != Side::Batch)) return schedule_.block[axis];
      if (schedule_.is_lane_axis(axis) && !schedule_.is_lane_loop(axis)) return int64_t{1};
      return std::min(schedule_.tile[axis], schedule_.loop_extent(axis, schedule_.block));
    };
    if (!schedule_.buffered[input]) return footprint(schedule_, input, kL1WayBytes, extent_of);
    const double bytes = buffer_bytes(input, extent_of);
    return {1, bytes / kCacheLineBytes, bytes};
  }

  /// The lines that one block's kernel moves between L2 and L1.
  double lines_into_l1() const {
    if (!op_.has_tiles()) return block_lines_[kA] + 2 * block_lines_[kC];
    std::array<double, 4> tiles = {1, 1, 1, 1};
    for (const int axis : schedule_.loop_order) {
      tiles[static_cast<size_t>(schedule_.side_of(axis))] *=
          static_cast<double>(ceil_div(schedule_.loop_extent(axis, schedule_.block), schedule_.tile[axis]));
    }
    const Operand held = schedule_.held;
    const Operand swept = schedule_.swept();
    const auto lines_of = [&](Operand operand) {
      return schedule_.buffered[operand] ? buffer_bytes(operand, block()) / kCacheLineBytes
                                         : block_lines_[operand];
    };
    const Footprint held_tile = panel(held, false);
    const Footprint swept_tile = panel(swept, false);
    const double l1 = kUsableL1 * static_cast<double>(machine_.caches.l1);
    // A tensor that overflows L1 loses part of its lines, and all of them at twice the size.
    const auto missed = [&](double bytes) { return std::clamp(bytes / l1 - 1, 0.0, 1.0); };
    const double all_tiles = tiles[0] * tiles[1] * tiles[2];
    const auto traffic = [&](Operand input, const Footprint& tile, double needed) {
      const double strided = schedule_.buffered[input] ? 1 : 1.3;
      return lines_of(input) +
             missed(needed) * std::max(0.0, strided * all_tiles * tile.lines - lines_of(input));
    };
    return traffic(held, held_tile, panel(held, true).cache_bytes + swept_tile.lines * kCacheLineBytes) +
           traffic(swept, swept_tile, swept_tile.cache_bytes + held_tile.lines * kCacheLineBytes) +
           2 * lines_of(kC);
  }

  double terms_in_sequence() const {
    double terms = 1;
    for (const int axis : schedule_.loop_order) {
      if (schedule_.side_of(axis) != Side::Sum) continue;
      terms *=
          static_cast<double>(ceil_div(schedule_.loop_extent(axis, schedule_.block), schedule_.tile[axis]));
    }
    return terms;
  }

  double busiest_share() const {
    if (schedule_.threads == 1) return 1;
    const double partials = std::min(static_cast<double>(schedule_.partials), sum_blocks_);
    const double most_tasks = std::ceil(tasks_ * partials / schedule_.threads);
    return ((most_tasks - 1) / tasks_ + 1 / full_tasks_) / partials;
  }

  const Schedule& schedule_;
  const Operation& op_;
  const Machine& machine_;
  double total_bytes_ = 0;

  // Counts of blocks. Those that stand for work count a smaller last block as a fraction.
  double blocks_ = 1;
  double tasks_ = 1;
  double full_tasks_ = 1;
  double sum_blocks_ = 1;
  double stages_ = 1;
  double swept_blocks_ = 1;
  PerOperand<double> own_blocks_ = {1, 1, 1};
  PerOperand<double> foreign_blocks_ = {1, 1, 1};
  double batch_ = 1;
  int ragged_axes_ = 0;

  PerOperand<double> block_lines_{};
  double background_cycles_ = 0;
  double serial_cycles_ = 0;
  double l2_bytes_ = 0;
  double excess_ = 0;
};

}  // namespace

Estimate estimate(const Schedule& schedule, const Machine& machine) {
  return Model(schedule, machine).estimate();
}

double hopeful_cycles(const Schedule& schedule, const Machine& machine) {
  return Model(schedule, machine).hopeful_cycles();
}

}  // namespace mlc
