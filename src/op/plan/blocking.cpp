// A greedy search for the sizes of blocks. A move resizes one or two axes (block_sizes.h); each round asks
// the model about every move, and makes the best. It starts from one block for the whole operation, which is
// too large by some powers of two, the model's `excess`, and first cuts that away as cheaply as it can.

#include "op/plan/blocking.h"

#include <limits>
#include <optional>
#include <utility>

#include "op/model/cost.h"
#include "op/plan/block_sizes.h"

namespace mlc {
namespace {

/// A change must save this much to be worth another round.
constexpr double kLeastGain = 0.003;
constexpr double kLeastGainOfDraft = 0.03;

struct Resize {
  int axis = -1;
  int64_t size = 0;
};

using Move = std::array<Resize, 2>;
using Moves = std::vector<Move>;

/// The axes that a round may resize.
enum class Along : uint8_t { All, Sums, Results };

class BlockSearch {
 public:
  BlockSearch(Candidate& candidate, const Problem& problem)
      : candidate_(candidate), block_(candidate.schedule.block), problem_(problem) {
    settle(estimate(candidate.nest(), problem.machine));
  }

  const Estimate& now() const { return now_; }

  Moves cuts(std::initializer_list<double> factors, Along along = Along::All) const {
    const Nest nest = candidate_.nest();
    Moves moves;
    moves.reserve(factors.size() * block_.size());
    for (int axis = 0; axis < std::ssize(block_); ++axis) {
      if (!is_open(axis) || along == (nest.op.axes[axis].is_sum() ? Along::Results : Along::Sums)) continue;
      int64_t last = block_[axis];
      for (const double factor : factors) {
        const int64_t size = smaller_block(nest, axis, factor);
        if (std::exchange(last, size) != size) moves.push_back({Resize{axis, size}});
      }
    }
    return moves;
  }

  /// Single cuts and growths, and each growth together with a cut of another axis.
  Moves trades(double factor) const {
    const Nest nest = candidate_.nest();
    const Moves shrinking = cuts({factor});
    Moves moves = shrinking;
    for (int axis = 0; axis < std::ssize(block_); ++axis) {
      const Resize growth{axis, larger_block(nest, axis, factor)};
      if (!is_open(axis) || growth.size == block_[axis]) continue;
      moves.push_back({growth});
      for (const Move& cut : shrinking) {
        const bool both_in_lanes = nest.roles.is_lane_axis(axis) && nest.roles.is_lane_axis(cut[0].axis);
        if (cut[0].axis != axis && !both_in_lanes) moves.push_back({growth, cut[0]});
      }
    }
    return moves;
  }

  /// Makes the move whose estimate has the lowest rank, of those that have one. Says whether there was any.
  template <typename Rank>
  bool make_best(Moves moves, const Rank& rank_of) {
    Move* best = nullptr;
    decltype(rank_of(now_)) best_rank;
    Estimate best_estimate;
    for (Move& move : moves) {
      toggle(move);
      const Estimate after = estimate(candidate_.nest(), problem_.machine);
      if (const auto rank = rank_of(after); rank && (best == nullptr || rank < best_rank)) {
        best = &move;
        best_rank = rank;
        best_estimate = after;
      }
      toggle(move);
    }
    if (best == nullptr) return false;
    toggle(*best);
    settle(best_estimate);
    return true;
  }

  bool improve(Moves moves, double least_gain = kLeastGain) {
    return make_best(std::move(moves), [&](const Estimate& after) {
      const bool is_better = after.cycles < (1 - least_gain) * now_.cycles && after.excess <= now_.excess;
      return is_better ? std::optional(after.cycles) : std::nullopt;
    });
  }

  /// Makes the cuts that cost least for the excess that they remove: coarse ones first, fine ones near the
  /// end.
  void remove_excess(Along along) {
    const double goal = unavoidable_excess();
    const auto rank_of = [&](const Estimate& after) {
      const double removed = now_.excess - after.excess;
      const double added = after.cycles / now_.cycles - 1;
      const bool is_futile = removed <= 0.01;
      return std::optional(std::pair(is_futile, is_futile ? added : (added + 1e-4) / removed));
    };
    while (now_.excess > goal) {
      const double left = now_.excess - goal;
      if (!make_best(cuts({left > 6 ? 4 : left > 1 ? 2 : 1.3}, along), rank_of)) return;
    }
  }

  /// Cuts the sums until the partial sums come out about equal.
  void feed_partials() {
    const auto is_fed = [&] {
      const Nest nest = candidate_.nest();
      return nest.sum_blocks % nest.partials == 0 || nest.sum_blocks >= 4 * nest.partials;
    };
    const auto rank_of = [](const Estimate& after) { return std::optional(after.cycles); };
    while (!is_fed() && make_best(cuts({2}, Along::Sums), rank_of)) {
    }
  }

 private:
  bool is_open(int axis) const { return !problem_.wishes.block.contains(axis); }

  /// What is left of the excess with the open blocks as small as tiles, and a margin, so that blocks that are
  /// wished too large do not drive all others to nothing.
  double unavoidable_excess() const {
    constexpr double kMargin = 0.5;
    if (problem_.wishes.block.empty()) return 0;
    Candidate least = candidate_;
    for (int axis = 0; axis < std::ssize(block_); ++axis) {
      if (is_open(axis)) least.schedule.block[axis] = std::min(block_[axis], least.schedule.tile[axis]);
    }
    const double excess = estimate(least.nest(), problem_.machine).excess;
    return excess > 0 ? excess + kMargin : 0;
  }

  /// Exchanges the move's sizes with the schedule's, so that a second call undoes the first.
  void toggle(Move& move) {
    for (Resize& resize : move) {
      if (resize.axis >= 0) std::swap(block_[resize.axis], resize.size);
    }
  }

  void settle(const Estimate& estimate) {
    now_ = estimate;
    candidate_.cycles = estimate.cycles;
  }

  Candidate& candidate_;
  Extents& block_;
  const Problem& problem_;
  Estimate now_;
};

/// Fused lanes stay unbroken only if the axes outside a cut one are single.
void grant_blocks(Schedule& schedule, const Problem& problem) {
  for (const auto& [axis, size] : problem.wishes.block) schedule.block[axis] = size;
  bool is_cut = false;
  for (const int axis : schedule.lanes) {
    if (is_cut) schedule.block[axis] = 1;
    is_cut = is_cut || schedule.block[axis] < problem.op.axes[axis].extent;
  }
}

}  // namespace

void fit_blocks(Candidate& candidate, const Problem& problem) {
  grant_blocks(candidate.schedule, problem);
  BlockSearch search(candidate, problem);
  search.remove_excess(Along::All);
  while (search.improve(search.cuts({2, 16}))) {
  }
  search.feed_partials();
}

void polish_blocks(Candidate& candidate, const Problem& problem) {
  constexpr int kMostRounds = 4;
  BlockSearch search(candidate, problem);
  for (const double factor : {3.0, 1.5}) {
    for (int round = 0; round < kMostRounds && search.improve(search.trades(factor)); ++round) {
    }
  }
  search.feed_partials();
}

void fit_blocks_roughly(Candidate& candidate, const Problem& problem) {
  BlockSearch search(candidate, problem);
  search.remove_excess(Along::All);
  // The revision can cut C further, but not the sums.
  while (search.improve(search.cuts({2}, Along::Sums), kLeastGainOfDraft)) {
  }
  search.feed_partials();
}

void balance_blocks_roughly(Candidate& candidate, const Problem& problem) {
  // A share that is this much longer than the mean costs less than the kernels of another cut.
  constexpr double kEvenEnough = 1.15;
  BlockSearch search(candidate, problem);
  const double threads = candidate.schedule.threads;
  while (search.now().cycles > kEvenEnough * search.now().evenly_shared_cycles &&
         search.improve(search.cuts({threads}, Along::Results))) {
  }
}

void balance_blocks(Candidate& candidate, const Problem& problem) {
  BlockSearch search(candidate, problem);
  Extents best;
  double best_cycles = std::numeric_limits<double>::infinity();
  const double excess = search.now().excess;
  const auto if_shared_evenly = [](const Estimate& after) {
    return std::optional(after.evenly_shared_cycles);
  };
  // One cut may not help where two would, so go on for as long as perfect sharing could still win.
  do {
    // A cut can change how a tensor is fetched, and with that how large its blocks may be.
    if (search.now().excess > excess) search.remove_excess(Along::Results);
    while (search.improve(search.cuts({1, 1.34, 1.75, 2, 3}, Along::Results))) {
    }
    if (candidate.cycles < best_cycles) {
      best = candidate.schedule.block;
      best_cycles = candidate.cycles;
    }
  } while (search.now().evenly_shared_cycles < 0.98 * best_cycles &&
           search.make_best(search.cuts({2}, Along::Results), if_shared_evenly));
  candidate.schedule.block = best;
  candidate.cycles = best_cycles;
}

}  // namespace mlc
