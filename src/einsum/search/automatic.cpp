// Decides how hard to search. Effort is counted by a model and never by a clock, so the result repeats.

#include <algorithm>
#include <cmath>

#include "einsum/limits.h"
#include "einsum/search/cost.h"
#include "einsum/search/search.h"

namespace mlc {
namespace {

/// Up to here the exact search is as quick as any other.
constexpr int kAlwaysOptimalOperands = 8;
constexpr int64_t kFirstSweeps = 16;
constexpr int64_t kSweepsPerGreedyOrder = 20;
constexpr uint64_t kSeed = 1;

/// A short job may be searched for as long as it runs, since it is likely to be run often. A long one gets a
/// few percent of its time.
double search_budget_seconds(double run_seconds) {
  constexpr double kUnnoticedSeconds = 1.5e-3;
  constexpr double kShareOfRunTime = 0.03;
  constexpr double kMostSeconds = 0.25;
  return std::min(std::min(run_seconds, kUnnoticedSeconds) + kShareOfRunTime * run_seconds, kMostSeconds);
}

double optimal_search_seconds(const Network& network) {
  const double subsets = std::ldexp(1, network.operand_count());
  const double splits = std::pow(3, network.operand_count()) / 2;
  return 7e-9 * splits + 2e-9 * subsets * static_cast<double>(network.labels.size());
}

/// Keeps the best order so far, and the account of what the search has spent.
class Contest {
 public:
  explicit Contest(const Network& network)
      : network_(network), best_(greedy_order(network)), cost_(cost_of(network, best_)) {}

  const Order& best() const { return best_; }

  /// The better the order, the less there is left to save.
  double seconds_left() const { return search_budget_seconds(cost_.seconds) - seconds_spent_; }

  int64_t affordable_sweeps() const { return static_cast<int64_t>(seconds_left() / sweep_seconds()); }

  void anneal_best(int64_t sweeps) { anneal(best_, sweeps); }

  /// Annealing seldom changes the coarse shape of a large tree. A fresh start does.
  void anneal_fresh_start(int64_t sweeps) {
    seconds_spent_ += kSweepsPerGreedyOrder * sweep_seconds();
    if (const std::optional<Order> start = random_greedy_order(network_, random_)) anneal(*start, sweeps);
  }

 private:
  double sweep_seconds() const { return 50e-9 * network_.operand_count() + 8e-9 * cost_.legs; }

  void anneal(const Order& start, int64_t sweeps) {
    seconds_spent_ += static_cast<double>(sweeps) * sweep_seconds();
    Order order = annealed_order(network_, start, sweeps, random_);
    const OrderCost cost = cost_of(network_, order);
    if (cost.seconds >= cost_.seconds) return;
    best_ = std::move(order);
    cost_ = cost;
  }

  const Network& network_;
  Order best_;
  OrderCost cost_;
  double seconds_spent_ = 0;
  Random random_{kSeed};
};

}  // namespace

Order automatic_order(const Network& network) {
  if (network.operand_count() <= kAlwaysOptimalOperands) return optimal_order(network);

  // A greedy order can be far off, so a short annealing comes first, to learn what is at stake.
  Contest contest(network);
  contest.anneal_best(kFirstSweeps);
  if (network.operands.size() <= kMaxOptimalOperands &&
      optimal_search_seconds(network) <= contest.seconds_left()) {
    return optimal_order(network);
  }
  for (int64_t sweeps = 2 * kFirstSweeps; contest.affordable_sweeps() >= kFirstSweeps; sweeps *= 2) {
    contest.anneal_best(std::min(sweeps, contest.affordable_sweeps()));
    if (contest.affordable_sweeps() >= sweeps + kSweepsPerGreedyOrder) contest.anneal_fresh_start(sweeps);
  }
  return contest.best();
}

}  // namespace mlc
