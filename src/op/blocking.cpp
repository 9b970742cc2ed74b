#include "op/blocking.h"

#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "op/cost.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// Far from fitting, blocks are halved; close to it they are cut more finely.
constexpr double kCoarseExcess = 2;

class BlockSearch {
 public:
  BlockSearch(Schedule& schedule, const Machine& machine, bool may_cut_sums)
      : schedule_(schedule), machine_(machine), may_cut_sums_(may_cut_sums) {
    update();
  }

  /// Makes the cut that costs least for the excess that it removes.
  void remove_excess() {
    while (now_.excess > 0) {
      const double factor = now_.excess > 3 * kCoarseExcess ? 4 : now_.excess > kCoarseExcess ? 2 : 1.25;
      const bool was_cut = make_best_cut({factor}, [&](const Estimate& after) {
        const double removed = now_.excess - after.excess;
        const double added = after.cycles / now_.cycles - 1;
        return removed > 0.01 ? (added + 1e-4) / removed : 1e3 + added;
      });
      if (!was_cut) return;
    }
  }

  void improve(std::initializer_list<double> factors) {
    const auto gain = [&](const Estimate& after) {
      const bool is_better = after.cycles < 0.997 * now_.cycles && after.excess <= now_.excess;
      return is_better ? after.cycles : kNever;
    };
    while (make_best_cut(factors, gain)) {
    }
  }

  /// Cuts the sums until each partial sum has a few blocks, so that they come out about equal.
  void feed_partials() {
    const auto cycles = [](const Estimate& after) { return after.cycles; };
    const auto is_fed = [&] {
      const int64_t blocks = schedule_.sum_blocks();
      return blocks % schedule_.partials == 0 || blocks >= 4 * schedule_.partials;
    };
    while (!is_fed() && make_best_cut({2}, cycles, true)) {
    }
  }

  double cycles() const { return now_.cycles; }

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  Estimate estimate_now() {
    // A long sum is added up in two levels, the first of them in C's buffer.
    schedule_.buffered[kC] = staged_anyway_ || schedule_.sum_blocks_per_stage() > 1;
    return estimate(schedule_, machine_);
  }

  void update() { now_ = estimate_now(); }

  template <typename Score>
  bool make_best_cut(std::initializer_list<double> factors, const Score& score, bool sums_only = false) {
    double best_score = kNever;
    int best_axis = -1;
    int64_t best_size = 0;
    Estimate best;
    for (int axis = 0; axis < std::ssize(schedule_.block); ++axis) {
      if (!may_cut(axis) || (sums_only && !schedule_.op.axes[axis].is_sum())) continue;
      const int64_t before = schedule_.block[axis];
      int64_t tried = before;
      for (const double factor : factors) {
        const int64_t size = smaller_size(axis, factor);
        if (std::exchange(tried, size) == size) continue;
        schedule_.block[axis] = size;
        const Estimate after = estimate_now();
        schedule_.block[axis] = before;
        if (const double value = score(after); value < best_score)
          std::tie(best_score, best_axis, best_size, best) = std::tuple(value, axis, size, after);
      }
    }
    if (best_axis >= 0) {
      schedule_.block[best_axis] = best_size;
      now_ = best;
    }
    schedule_.buffered[kC] = staged_anyway_ || schedule_.sum_blocks_per_stage() > 1;
    return best_axis >= 0;
  }

  bool may_cut(int axis) const {
    if (schedule_.block[axis] == 1 || (!may_cut_sums_ && schedule_.op.axes[axis].is_sum())) return false;
    // Fused lanes stay unbroken only if they are cut from the outside in.
    const auto place = std::ranges::find(schedule_.lanes, axis);
    return place == schedule_.lanes.end() || std::all_of(place + 1, schedule_.lanes.end(), [&](int outer) {
             return schedule_.block[outer] == 1;
           });
  }

  /// The step between sizes that keep the large tensors on cache lines, and, with `whole_tiles`, tiles full.
  int64_t natural_step(int axis, bool whole_tiles) const {
    const Operation& op = schedule_.op;
    const int64_t line = kCacheLineBytes / element_bytes(op.dtype);
    const double largest = std::max({op.elements(kA), op.elements(kB), op.elements(kC)});
    int64_t step = 1;
    for (const Operand operand : kOperands) {
      const int64_t stride = std::abs(op.axes[axis].strides[operand]);
      const bool matters = 8 * op.elements(operand) >= largest && (stride < 4 * line || operand == kC);
      if (stride != 0 && matters) step = std::max(step, line / std::gcd(line, stride));
    }
    if (!schedule_.is_lane_axis(axis)) return whole_tiles ? std::lcm(step, schedule_.tile[axis]) : step;
    int64_t inside = 1;
    for (auto fused = schedule_.lanes.begin(); *fused != axis; ++fused) inside *= op.axes[*fused].extent;
    const int64_t width = whole_tiles ? schedule_.tile[schedule_.lanes.front()] : line;
    return std::lcm(step, width / std::gcd(width, inside));
  }

  /// A size for about `factor` times as many blocks, all equal if such a size is near.
  int64_t smaller_size(int axis, double factor) const {
    const int64_t extent = schedule_.op.axes[axis].extent;
    const int64_t now = schedule_.block[axis];
    const int64_t count_now = schedule_.block_count(axis);
    const int64_t count = std::min(
        extent, std::max(count_now + 1, static_cast<int64_t>(factor * static_cast<double>(count_now))));
    const int64_t size = ceil_div(extent, count);
    for (const bool whole_tiles : {true, false}) {
      const int64_t step = natural_step(axis, whole_tiles);
      const int64_t rounded = std::min(round_up(size, step), (now - 1) / step * step);
      if (rounded == 0 || 3 * rounded < 2 * size) continue;
      for (int64_t even = rounded, tries = 0; 5 * even >= 4 * rounded && tries < 16; even -= step, ++tries) {
        if (extent % even == 0) return even;
      }
      return rounded;
    }
    return std::min(size, now - 1);
  }

  Schedule& schedule_;
  const Machine& machine_;
  bool may_cut_sums_;
  bool staged_anyway_ = schedule_.buffered[kC];
  Estimate now_;
};

}  // namespace

double fit_blocks(Schedule& schedule, const Machine& machine) {
  BlockSearch search(schedule, machine, true);
  search.remove_excess();
  search.improve({2});
  search.feed_partials();
  return search.cycles();
}

double balance_blocks(Schedule& schedule, const Machine& machine) {
  BlockSearch search(schedule, machine, false);
  search.improve({1, 2, 3});
  return search.cycles();
}

}  // namespace mlc
