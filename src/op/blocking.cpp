#include "op/blocking.h"

#include <functional>
#include <limits>
#include <tuple>
#include <utility>

#include "op/block_sizes.h"
#include "op/cost.h"

namespace mlc {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
/// A change must save this much to be worth another round.
constexpr double kLeastGain = 0.003;

constexpr double kAmpleTerms = 250;

struct Resize {
  int axis = -1;
  int64_t size = 0;
};

/// A change of one or two axes.
using Move = std::array<Resize, 2>;
using Moves = std::vector<Move>;

class BlockSearch {
 public:
  BlockSearch(Schedule& schedule, const Machine& machine)
      : schedule_(schedule), machine_(machine), now_(estimate(schedule, machine)) {}

  const Estimate& now() const { return now_; }

  template <typename Filter>
  Moves cuts(std::initializer_list<double> factors, const Filter& is_wanted) const {
    Moves moves;
    moves.reserve(factors.size() * schedule_.block.size());
    for (int axis = 0; axis < std::ssize(schedule_.block); ++axis) {
      if (!is_wanted(schedule_.op.axes[axis])) continue;
      int64_t last = schedule_.block[axis];
      for (const double factor : factors) {
        const int64_t size = smaller_block(schedule_, axis, factor);
        if (std::exchange(last, size) != size) moves.push_back({Resize{axis, size}});
      }
    }
    return moves;
  }

  Moves cuts(std::initializer_list<double> factors) const {
    return cuts(factors, [](const Axis&) { return true; });
  }

  /// Single cuts and growths, and each growth together with a cut of another axis.
  Moves trades(double factor) const {
    const Moves shrinking = cuts({factor});
    Moves moves = shrinking;
    for (int axis = 0; axis < std::ssize(schedule_.block); ++axis) {
      const Resize growth{axis, larger_block(schedule_, axis, factor)};
      if (growth.size == schedule_.block[axis]) continue;
      moves.push_back({growth});
      for (const Move& cut : shrinking) {
        const bool both_in_lanes = schedule_.is_lane_axis(axis) && schedule_.is_lane_axis(cut[0].axis);
        if (cut[0].axis != axis && !both_in_lanes) moves.push_back({growth, cut[0]});
      }
    }
    return moves;
  }

  /// Makes the move with the lowest score, and says whether there was one below kNever.
  template <typename Score>
  bool make_best(Moves moves, const Score& score) {
    Move* best = nullptr;
    double best_score = kNever;
    Estimate best_estimate;
    for (Move& move : moves) {
      toggle(move);
      const Estimate after = estimate(schedule_, machine_);
      if (const double value = score(after); value < best_score) {
        best = &move;
        best_score = value;
        best_estimate = after;
      }
      toggle(move);
    }
    if (best == nullptr) return false;
    toggle(*best);
    now_ = best_estimate;
    return true;
  }

  bool improve(Moves moves) {
    return make_best(std::move(moves), [&](const Estimate& after) {
      const bool is_better = after.cycles < (1 - kLeastGain) * now_.cycles && after.excess <= now_.excess &&
                             !starves_sums(after);
      return is_better ? after.cycles : kNever;
    });
  }

  /// Makes the cuts that cost least for the excess that they remove: coarse ones first, fine ones near the
  /// end.
  template <typename Filter>
  void remove_excess(const Filter& may_cut) {
    const auto price = [&](const Estimate& after) {
      const double removed = now_.excess - after.excess;
      const double added = after.cycles / now_.cycles - 1;
      if (starves_sums(after)) return 1e2 + added;
      return removed > 0.01 ? (added + 1e-4) / removed : 1e3 + added;
    };
    while (now_.excess > 0 && make_best(cuts({now_.excess > 6   ? 4
                                              : now_.excess > 1 ? 2
                                                                : 1.3},
                                             may_cut),
                                        price)) {
    }
  }

  /// Cuts the sums until the partial sums come out about equal.
  void feed_partials() {
    const auto is_fed = [&] {
      return schedule_.sum_blocks % schedule_.partials == 0 || schedule_.sum_blocks >= 4 * schedule_.partials;
    };
    while (!is_fed() && make_best(cuts({2}, std::mem_fn(&Axis::is_sum)),
                                  [](const Estimate& after) { return after.cycles; })) {
    }
  }

 private:
  /// Cutting k often looks cheapest one step at a time, but a wide product pays for short sums at every tile.
  bool starves_sums(const Estimate& after) const {
    return !schedule_.is_narrow && after.terms_per_block < std::min(now_.terms_per_block, kAmpleTerms);
  }

  /// Exchanges the move's sizes with the schedule's, so that a second call undoes the first.
  void toggle(Move& move) {
    for (Resize& resize : move) {
      if (resize.axis >= 0) std::swap(schedule_.block[resize.axis], resize.size);
    }
    schedule_.settle_sums();
  }

  Schedule& schedule_;
  const Machine& machine_;
  Estimate now_;
};

}  // namespace

double fit_blocks(Schedule& schedule, const Machine& machine) {
  BlockSearch search(schedule, machine);
  search.remove_excess([](const Axis&) { return true; });
  while (search.improve(search.cuts({2, 16}))) {
  }
  search.feed_partials();
  return search.now().cycles;
}

double polish_blocks(Schedule& schedule, const Machine& machine) {
  constexpr int kMostRounds = 4;
  BlockSearch search(schedule, machine);
  for (const double factor : {3.0, 1.5}) {
    for (int round = 0; round < kMostRounds && search.improve(search.trades(factor)); ++round) {
    }
  }
  search.feed_partials();
  return search.now().cycles;
}

double balance_blocks(Schedule& schedule, const Machine& machine) {
  const auto is_free = [](const Axis& axis) { return !axis.is_sum(); };
  BlockSearch search(schedule, machine);
  Extents best;
  double best_cycles = kNever;
  // One cut may not help where two would, so go on for as long as perfect sharing could still win.
  const double excess = search.now().excess;
  do {
    // A cut can change how a tensor is fetched, and with that how large its blocks may be.
    if (search.now().excess > excess) search.remove_excess(is_free);
    while (search.improve(search.cuts({1, 1.34, 1.75, 2, 3}, is_free))) {
    }
    if (search.now().cycles < best_cycles) {
      std::tie(best, best_cycles) = std::tie(schedule.block, search.now().cycles);
    }
  } while (search.now().evenly_shared_cycles < 0.98 * best_cycles &&
           search.make_best(
               search.cuts({2}, is_free), [](const Estimate& after) { return after.evenly_shared_cycles; }));
  schedule.block = best;
  return best_cycles;
}

}  // namespace mlc
