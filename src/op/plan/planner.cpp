// The planner lists candidates and lets the model rank them, in rounds. Each round knows more about fewer:
//
//   1. each choice of lanes, as one block, with the tile that suits its arithmetic;
//   2. for the best of these, each choice of buffers and of the held input;
//   3. for the best of these, blocks that fit;
//   4. for the best of these, the tile once more, panels, and trades between the blocks;
//   5. for the best, threads.
//
// Threads come last and leave the sums alone, so that the bits of a result do not depend on them.
//
// A draft ends after round 2, with blocks that merely fit. Its revision is a full search, with the draft's
// sums as wishes.

#include "op/plan/planner.h"

#include <cmath>
#include <limits>

#include "op/model/cost.h"
#include "op/model/kernel_cost.h"
#include "op/plan/blocking.h"
#include "op/plan/panels.h"
#include "op/plan/tiling.h"

namespace mlc {
namespace {

constexpr double kUnbeaten = std::numeric_limits<double>::infinity();
/// Lanes whose FMAs alone take this many times as long as the best choice are not looked into.
constexpr double kSlack = 1.5;

/// How many candidates enter rounds 3 and 4.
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

void keep_best(std::vector<Candidate>& field, size_t count) {
  std::ranges::stable_sort(field, {}, &Candidate::cycles);
  field.resize(std::min(field.size(), count));
}

/// The FMAs alone, with the lanes that stay empty.
double least_fma_cycles(const Roles& roles, const Machine& machine) {
  if (roles.lanes.empty()) return 0;
  const auto length = static_cast<double>(roles.lane_length());
  const double vectors = std::ceil(length / static_cast<double>(machine.lanes(roles.op.types.sum)));
  return roles.elements[kC] * roles.terms / length * vectors /
         machine.fmas_per_cycle(
             std::min(length * element_bytes(roles.op.types.sum), 1.0 * machine.facts().vector_bytes));
}

/// The choices of lanes that may come within a factor of `slack` of the best, best first.
std::vector<Candidate> rank_lanes(const Problem& problem, double slack) {
  const Machine& machine = problem.machine;
  std::vector<Candidate> field;
  double least = kUnbeaten;
  for (Candidate& candidate : plain_candidates(problem)) {
    if (least_fma_cycles(*candidate.roles, machine) >= slack * least) continue;
    choose_tile(candidate, machine, TileChoice::Quick, wished_tile(*candidate.roles, problem.wishes, machine),
                [&](const Nest& nest) { return tile_cycles(nest, machine); });
    candidate.cycles = estimate_unblocked(candidate.nest(), machine).least_cycles;
    least = std::min(least, candidate.cycles);
    field.push_back(std::move(candidate));
  }
  keep_best(field, field.size());
  return field;
}

std::vector<Candidate> rank_variants(const std::vector<Candidate>& plain, const Problem& problem) {
  std::vector<Candidate> field;
  for (const Candidate& each : plain) {
    for (Candidate& variant : variants_of(each, problem)) {
      variant.cycles = estimate_unblocked(variant.nest(), problem.machine).likely_cycles;
      field.push_back(std::move(variant));
    }
  }
  return field;
}

/// Drops those that one with blocks has beaten before they got any.
void fit_all(std::vector<Candidate>& field, int64_t partials, const Problem& problem) {
  double least = kUnbeaten;
  auto candidate = field.begin();
  for (; candidate != field.end() && candidate->cycles < least; ++candidate) {
    candidate->schedule.partials = partials;
    fit_blocks(*candidate, problem);
    least = std::min(least, candidate->cycles);
  }
  field.erase(candidate, field.end());
}

/// Rounds 2 and 3.
std::vector<Candidate> fit_best(std::vector<Candidate> field, size_t count, int64_t partials,
                                const Problem& problem) {
  keep_best(field, count / 2 + 1);
  field = rank_variants(field, problem);
  keep_best(field, count);
  fit_all(field, partials, problem);
  return field;
}

/// Gives the candidate the fastest tile with which its blocks fit no worse, if there is one.
Candidate retiled(const Candidate& candidate, const Machine& machine, TileChoice choice,
                  const std::map<int, int64_t>& fixed) {
  const double excess = estimate(candidate.nest(), machine).excess;
  Candidate changed = candidate;
  changed.cycles = choose_tile(changed, machine, choice, fixed, [&](const Nest& nest) {
    const Estimate after = estimate(nest, machine);
    return after.excess > excess ? kUnbeaten : after.cycles;
  });
  return changed.cycles < kUnbeaten ? changed : candidate;
}

int threads_for(double cycles, const Machine& machine) {
  return static_cast<int>(std::clamp<double>(cycles / machine.prices().work_of_thread, 1, machine.threads));
}

void share_among_threads(Candidate& candidate, const Problem& problem) {
  const Machine& machine = problem.machine;
  const double alone = estimate(candidate.nest(), machine).cycles;
  const std::optional<int>& wished = problem.wishes.threads;
  const int threads = wished ? std::clamp(*wished, 1, machine.threads) : threads_for(alone, machine);
  if (threads == 1) return;
  Candidate shared = candidate;
  shared.schedule.threads = threads;
  balance_blocks(shared, problem);
  if (choose_panels(shared, problem)) {
    // The blocks were cut to suit the other way.
    shared.schedule.block = candidate.schedule.block;
    balance_blocks(shared, problem);
    choose_panels(shared, problem);
  }
  if (!wished && shared.cycles >= alone) return;
  if (shared.schedule.block != candidate.schedule.block) {
    // The tiles of the sums fix the order of additions.
    std::map<int, int64_t> fixed = wished_tile(*shared.roles, problem.wishes, machine);
    for (const int axis : shared.schedule.loop_order) {
      if (problem.op.axes[axis].is_sum()) fixed[axis] = shared.schedule.tile[axis];
    }
    shared = std::ranges::min(shared, retiled(shared, machine, TileChoice::Thorough, fixed), {},
                              &Candidate::cycles);
  }
  candidate = std::move(shared);
}

Candidate search_schedule(int64_t partials, const Problem& problem) {
  const Machine& machine = problem.machine;
  std::vector<Candidate> field = rank_lanes(problem, kSlack);
  const Effort effort = effort_for(field.front().cycles * static_cast<double>(problem.op.repeats));
  field = fit_best(std::move(field), effort.fitted, partials, problem);

  keep_best(field, std::max<size_t>(effort.polished, 1));
  for (Candidate& candidate : field) {
    candidate = retiled(candidate, machine, effort.polished > 1 ? TileChoice::Thorough : TileChoice::Quick,
                        wished_tile(*candidate.roles, problem.wishes, machine));
    if (effort.polished == 0) continue;
    choose_panels(candidate, problem);
    polish_blocks(candidate, problem);
  }

  keep_best(field, 1);
  Candidate& best = field.front();
  best.schedule.partials = std::min(partials, best.nest().sum_blocks);
  choose_panels(best, problem);
  share_among_threads(best, problem);
  return std::move(best);
}

/// For one thread.
Candidate draft_schedule(int64_t partials, const Problem& problem) {
  // As a part of the time. A buffer needs kernels of its own, and the model has yet to see its blocks.
  constexpr double kPriceOfBuffer = 0.15;
  std::vector<Candidate> field = rank_lanes(problem, 1);
  keep_best(field, 2);
  Candidate draft = std::ranges::min(rank_variants(field, problem), {}, [&](const Candidate& each) {
    return each.cycles *
           (1 + kPriceOfBuffer * static_cast<double>(std::ranges::count(each.schedule.packed, true)));
  });
  draft.schedule.partials = partials;
  fit_blocks_roughly(draft, problem);
  draft.schedule.partials = std::min(partials, draft.nest().sum_blocks);
  return draft;
}

/// All that fixes the order of the additions, but for the count of partial sums.
Wishes wishes_for_same_bits(const Operation& op, const Schedule& schedule) {
  Wishes wishes{.lanes = schedule.lanes};
  for (const int axis : schedule.loop_order) {
    if (!op.axes[axis].is_sum()) continue;
    wishes.order.push_back(axis);
    wishes.tile[axis] = schedule.tile[axis];
  }
  for (int axis = 0; axis < std::ssize(op.axes); ++axis) {
    if (op.axes[axis].is_sum()) wishes.block[axis] = schedule.block[axis];
  }
  return wishes;
}

}  // namespace

Schedule choose_schedule(const Operation& op, int64_t partials, const Machine& machine,
                         const Wishes& wishes) {
  const Problem problem{op, machine, wishes};
  if (machine.drafting == Drafting::None) {
    Candidate best = search_schedule(partials, problem);
    if (const auto objection = objection_to_blocks(best.nest(), wishes))
      throw Failure(Cause::IllegalSchedule, *objection);
    return std::move(best.schedule);
  }
  Candidate draft = draft_schedule(partials, problem);
  if (machine.drafting == Drafting::Revision)
    return search_schedule(draft.schedule.partials, {op, machine, wishes_for_same_bits(op, draft.schedule)})
        .schedule;
  // Sharing it takes another kernel for the last block, and wakes threads that may be asleep.
  constexpr double kLeastCyclesToShare = 3e5;
  if (draft.cycles >= kLeastCyclesToShare) draft.schedule.threads = threads_for(draft.cycles, machine);
  if (draft.schedule.threads > 1) balance_blocks_roughly(draft, problem);
  return std::move(draft.schedule);
}

std::vector<Schedule> promising_outlines(const Operation& op, const Machine& machine) {
  constexpr double kWideSlack = 3;
  const Wishes none;
  const Problem problem{op, machine, none};
  std::vector<Candidate> field = rank_variants(rank_lanes(problem, kWideSlack), problem);
  keep_best(field, field.size());
  std::vector<Schedule> outlines(field.size());
  std::ranges::transform(field, outlines.begin(), &Candidate::schedule);
  return outlines;
}

double fitted_cycles(const Operation& op, const Machine& machine) {
  constexpr size_t kFitted = 2;
  const Wishes none;
  const Problem problem{op, machine, none};
  const std::vector<Candidate> field = fit_best(rank_lanes(problem, kSlack), kFitted, 1, problem);
  return std::ranges::min(field, {}, &Candidate::cycles).cycles;
}

double guess_cycles(const Operation& op, const Machine& machine) {
  return rank_lanes({op, machine, {}}, 1).front().cycles;
}

}  // namespace mlc
