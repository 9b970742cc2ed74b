#include "op/planner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "op/blocking.h"
#include "op/cost.h"
#include "op/kernel_cost.h"
#include "op/tiling.h"

namespace mlc {
namespace {

/// Less work than this does not pay for waking a thread.
constexpr double kLeastCyclesPerThread = 8000;
constexpr int64_t kMostPartials = 64;

struct Candidate {
  Schedule schedule;
  /// Hopeful at first, and estimated in full once it has blocks.
  double cycles;
  bool is_fitted = false;
};

/// The FMAs alone, with the lanes that stay empty.
double least_fma_cycles(const Strategy& strategy, const Machine& machine) {
  double length = 1;
  for (const int axis : strategy.lanes) length *= static_cast<double>(strategy.op.axes[axis].extent);
  const double vectors = std::ceil(length / static_cast<double>(machine.lanes(strategy.op.types.sum)));
  return strategy.lanes.empty()
             ? 0
             : strategy.op.elements(kC) * strategy.terms / length * vectors / machine.facts().fma_pipes;
}

/// The choices of lanes that may come within a factor of `slack` of the best, best first.
std::vector<Candidate> plain_candidates(const Operation& op, const Machine& machine, double slack) {
  std::vector<Candidate> candidates;
  double least = std::numeric_limits<double>::infinity();
  for (Strategy& strategy : plain_strategies(op, machine)) {
    if (least_fma_cycles(strategy, machine) >= slack * least) continue;
    Schedule schedule = unblocked_schedule(std::move(strategy), machine);
    const double cycles = hopeful_cycles(schedule, machine);
    least = std::min(least, cycles);
    candidates.push_back({std::move(schedule), cycles});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::cycles);
  return candidates;
}

/// Hope does not see that a wide product suffers from inputs in place whose terms lie pages apart.
double scatter_handicap(const Strategy& strategy) {
  constexpr int64_t kFarBytes = 2048;
  if (strategy.is_narrow || strategy.loop_order.empty()) return 1;
  const Axis& sum = strategy.op.axes[strategy.loop_order.back()];
  double handicap = 1;
  for (const Operand input : {kA, kB}) {
    const bool is_far = std::abs(sum.strides[input]) * element_bytes(strategy.op.types.sum) >= kFarBytes;
    if (sum.is_sum() && is_far && !strategy.buffered[input]) handicap += 0.1;
  }
  return handicap;
}

std::vector<Candidate> with_variants(std::span<const Candidate> plain, const Machine& machine) {
  std::vector<Candidate> candidates;
  for (const Candidate& first : plain) {
    // Variants tie on hope alone. A growing handicap keeps those of one choice of lanes from filling the
    // field.
    double handicap = 1;
    for (Strategy& variant : variants_of(first.schedule, machine)) {
      Schedule schedule{std::move(variant), first.schedule.block, first.schedule.tile};
      const double cycles = hopeful_cycles(schedule, machine) * handicap * scatter_handicap(schedule);
      handicap += 0.005;
      candidates.push_back({std::move(schedule), cycles});
    }
  }
  return candidates;
}

/// How many candidates get blocks, and how many of those are polished.
struct Effort {
  size_t fitted;
  size_t polished;
};

/// Planning takes time in proportion to what it can save.
Effort effort_for(double cycles) {
  if (cycles < 3e4) return {2, 0};
  if (cycles < 3e6) return {3, 0};
  return cycles < 5e7 ? Effort{6, 1} : Effort{10, 2};
}

/// A large input that is read once, along k, shares out by its rows; splitting k would only cut its runs
/// short.
bool is_shared_by_rows(const Operation& op) {
  constexpr double kEnoughRows = 512;
  const Operand large = op.elements(kA) >= op.elements(kB) ? kA : kB;
  const AxisList order = op.memory_order(large);
  const double rows = op.elements(large) / op.terms();
  return !order.empty() && op.axes[order.front()].is_sum() && rows >= kEnoughRows &&
         op.elements(kC) < 16 * rows;
}

double retile(Schedule& schedule, const Machine& machine, TileChoice choice) {
  const double excess = estimate(schedule, machine).excess;
  return choose_tile(schedule, machine, choice, [&](const Schedule& candidate) {
    const Estimate cost = estimate(candidate, machine);
    return cost.cycles * (cost.excess > excess ? 1e3 : 1);
  });
}

}  // namespace

Schedule unblocked_schedule(Strategy strategy, const Machine& machine) {
  Schedule schedule{std::move(strategy)};
  schedule.tile.assign(schedule.op.axes.size(), 1);
  schedule.block.resize(schedule.op.axes.size());
  std::ranges::transform(schedule.op.axes, schedule.block.begin(), &Axis::extent);
  choose_tile(schedule, machine, TileChoice::Quick,
              [&](const Schedule& candidate) { return tile_cycles(candidate, machine); });
  return schedule;
}

int64_t choose_partials(const Operation& op, const Machine& machine) {
  constexpr double kShareableElements = 64 * 64 * 64;
  constexpr double kLeastTerms = 256;
  constexpr double kMostOverhead = 0.015;
  if (op.elements(kC) >= kShareableElements || is_shared_by_rows(op)) return 1;
  const double fmas = op.elements(kC) * op.terms() / static_cast<double>(machine.lanes(op.types.sum));
  const double cycles = std::max(fmas / machine.facts().fma_pipes, (op.bytes(kA) + op.bytes(kB)) / 8);
  const double cycles_per_partial = op.bytes(kC) / 4;
  const double most =
      std::min({static_cast<double>(kMostPartials), op.terms() / kLeastTerms,
                cycles / (4 * kLeastCyclesPerThread), kMostOverhead * cycles / cycles_per_partial,
                static_cast<double>(machine.most_partial_sum_bytes) / op.bytes(kC)});
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max(most, 1.0))));
}

void share_among_threads(Schedule& schedule, const Machine& machine) {
  const double alone = estimate(schedule, machine).cycles;
  const auto threads =
      static_cast<int>(std::clamp<double>(alone / kLeastCyclesPerThread, 1, machine.threads));
  if (threads == 1) return;
  Schedule shared = schedule;
  shared.threads = threads;
  if (balance_blocks(shared, machine) >= alone) return;
  if (shared.block != schedule.block) retile(shared, machine, TileChoice::KeepSums);
  schedule = std::move(shared);
}

Schedule plan_operation(const Operation& op, int64_t partials, const Machine& machine) {
  constexpr double kSlack = 1.5;
  const std::vector<Candidate> plain = plain_candidates(op, machine, kSlack);
  const Effort effort = effort_for(plain.front().cycles);
  std::vector<Candidate> candidates =
      with_variants(std::span(plain).first(std::min(plain.size(), effort.fitted / 2 + 1)), machine);
  std::vector<Candidate*> field;
  for (Candidate& candidate : candidates) field.push_back(&candidate);
  const auto keep_best = [&](size_t count) {
    std::ranges::stable_sort(field, {}, &Candidate::cycles);
    field.resize(std::min(field.size(), count));
  };

  keep_best(effort.fitted);
  double least = std::numeric_limits<double>::infinity();
  for (Candidate* candidate : field) {
    if (candidate->cycles >= least) break;
    candidate->schedule.partials = partials;
    candidate->is_fitted = true;
    candidate->cycles = fit_blocks(candidate->schedule, machine);
    least = std::min(least, candidate->cycles);
  }
  std::erase_if(field, [&](const Candidate* candidate) { return !candidate->is_fitted; });

  keep_best(std::max<size_t>(effort.polished, 1));
  for (Candidate* candidate : field) {
    candidate->cycles =
        retile(candidate->schedule, machine, effort.polished > 1 ? TileChoice::Thorough : TileChoice::Quick);
    if (effort.polished > 0) candidate->cycles = polish_blocks(candidate->schedule, machine);
  }
  keep_best(1);

  Schedule& best = field.front()->schedule;
  best.partials = std::min(best.partials, best.sum_blocks);
  best.settle_sums();
  share_among_threads(best, machine);
  return std::move(best);
}

double guess_cycles(const Operation& op, const Machine& machine) {
  return plain_candidates(op, machine, 1).front().cycles;
}

}  // namespace mlc
