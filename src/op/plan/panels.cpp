// An input that is not shared is packed again, or gathered from its strides again, whenever a thread comes
// back to one of its blocks. A shared one is packed once, and costs two barriers for each panel.
//
// Panels depend on the thread count, so they must not reorder a sum: a summed loop is cut only where those
// around it have one block in a panel.

#include "op/plan/panels.h"

#include <optional>
#include <utility>

#include "op/model/block_counts.h"
#include "op/model/cost.h"
#include "op/model/footprint.h"

namespace mlc {
namespace {

/// Of the most that panels may take. Small ones stay in the cache, and large ones have more tasks to deal.
constexpr std::array kPartsOfRoom = {0.125, 0.25, 0.5, 1.0};

/// Outermost first.
AxisList summed_axes(const Nest& nest) {
  AxisList axes = nest.axis_order();
  std::erase_if(axes, [&](int axis) { return !nest.op.axes[axis].is_sum(); });
  return axes;
}

bool may_cut_sum(const Nest& nest, int axis, const Wishes& wishes) {
  const auto is_wished_longer = [&](int outer) {
    return wishes.panel.contains(outer) && wishes.panel.at(outer) > nest.block[outer];
  };
  const AxisList sums = summed_axes(nest);
  return !nest.needs_whole_sum() &&
         std::none_of(sums.begin(), std::ranges::find(sums, axis), is_wished_longer);
}

/// Cheapest first: cutting the batch loses no reuse, and C is revisited for each block of the sum anyway. A
/// cut along another axis has the input that lacks it taken up once more.
AxisList order_of_cuts(const Nest& nest, const Wishes& wishes) {
  AxisList axes = nest.axis_order();
  std::erase_if(axes, [&](int axis) {
    const auto is_in_panel = [&](Operand input) {
      return nest.shared[input] && nest.roles.spans(input, axis);
    };
    return !(is_in_panel(kA) || is_in_panel(kB)) || wishes.panel.contains(axis) ||
           (nest.op.axes[axis].is_sum() && !may_cut_sum(nest, axis, wishes));
  });
  std::ranges::stable_sort(axes, {}, [&](int axis) {
    const Side side = own_side(nest.op.axes[axis]);
    if (side == Side::Batch || side == Side::Sum) return side == Side::Batch ? 0 : 1;
    const Operand input = side == Side::A ? kA : kB;
    return nest.roles.bytes[input] >= nest.roles.bytes[kA + kB - input] ? 2 : 3;
  });
  return axes;
}

/// `nest` is a view of the candidate, so it follows each change of the panel.
void size_panel(Candidate& candidate, const Wishes& wishes, double most_bytes) {
  Extents& panel = candidate.schedule.panel;
  const Nest nest = candidate.nest();
  panel.clear();
  panel = nest.panel_extents();
  for (const auto& [axis, size] : wishes.panel) panel[axis] = size;
  for (const int axis : order_of_cuts(nest, wishes)) {
    const int64_t blocks = nest.block_count(axis);
    // Another shared input may not shrink with this axis.
    const double whole = panel_bytes(nest);
    if (whole <= most_bytes || blocks == 1) continue;
    panel[axis] = nest.block[axis];
    const double least = panel_bytes(nest);
    const double part = std::max(0.0, (most_bytes - least) / (whole - least));
    const int64_t fitting = 1 + static_cast<int64_t>(part * static_cast<double>(blocks - 1));
    panel[axis] *= ceil_div(blocks, ceil_div(blocks, fitting));
  }
  bool is_cut_within = false;
  for (const int axis : reversed(summed_axes(nest))) {
    if (is_cut_within && !wishes.panel.contains(axis)) panel[axis] = nest.block[axis];
    is_cut_within = is_cut_within || nest.panel_count(axis) > 1;
  }
  panel = nest.panel_extents();
  if (!nest.shares_inputs() && wishes.panel.empty()) panel.clear();
}

/// It is too large for L2, and packing does not repeat it along lanes that it lacks.
bool suits_panel(const Nest& nest, Operand input, const Machine& machine) {
  return nest.op.has(kB) &&
         2 * nest.roles.elements[input] * element_bytes(nest.roles.buffer_type(input)) >
             static_cast<double>(machine.caches().l2) &&
         !nest.roles.is_repeated(input);
}

/// Whether many threads would pack some block of a wide product more often than there are L3 caches. They
/// would all wait for the same links to memory, which prices from a few cores cannot show.
bool packs_too_often(const Nest& nest, Operand input, const Machine& machine) {
  constexpr int kMostThreadsOfPrices = 2;
  if (nest.threads <= kMostThreadsOfPrices || nest.roles.is_narrow || !nest.has_own_buffer(input) ||
      !suits_panel(nest, input, machine)) {
    return false;
  }
  const BlockCounts counts(nest);
  const double mean = counts.visits(nest, input) / counts.packings(input);
  return mean > 1 && mean + 1 > static_cast<double>(ceil_div(nest.threads, machine.caches().cores_per_l3));
}

bool may_gain_from_sharing(const Nest& nest, Operand input, const Machine& machine) {
  constexpr double kLeastVisits = 1.5;
  return suits_panel(nest, input, machine) && (nest.shared[input] || packs_too_often(nest, input, machine) ||
                                               BlockCounts(nest).visits(nest, input) > kLeastVisits);
}

/// The candidate with each set of shared inputs that the wishes allow, the smallest first.
std::vector<Candidate> ways_to_share(const Candidate& candidate, const Problem& problem) {
  std::vector<Candidate> ways = {candidate};
  ways.front().schedule.shared = problem.wishes.shared;
  for (const Operand input : {kA, kB}) {
    const Operand own = candidate.roles->turned(input);
    if (problem.wishes.packed[own] || !may_gain_from_sharing(candidate.nest(), input, problem.machine))
      continue;
    for (size_t index = 0, count = ways.size(); index < count; ++index) {
      Schedule& way = ways.emplace_back(Candidate(ways[index])).schedule;
      way.packed[own] = way.shared[own] = true;
    }
  }
  return ways;
}

}  // namespace

bool choose_panels(Candidate& candidate, const Problem& problem) {
  const PerOperand<bool> before = candidate.nest().shared;
  std::vector<Candidate> ways = ways_to_share(candidate, problem);
  if (ways.size() == 1 && before == PerOperand<bool>{} && problem.wishes.panel.empty()) return false;

  const auto room = static_cast<double>(problem.machine.most_panel_bytes);
  std::optional<std::pair<ptrdiff_t, double>> best_rank;
  for (Candidate& way : ways) {
    for (const double part : kPartsOfRoom) {
      size_panel(way, problem.wishes, part * room);
      const Nest nest = way.nest();
      const bool is_wished = &way == &ways.front();
      if (!is_wished && (panel_bytes(nest) > room || objection_to_blocks(nest, problem.wishes))) continue;
      way.cycles = estimate(nest, problem.machine).cycles;
      const auto is_wasteful = [&](Operand input) { return packs_too_often(nest, input, problem.machine); };
      const std::pair rank(std::ranges::count_if(std::array{kA, kB}, is_wasteful), way.cycles);
      if (!best_rank || rank < *best_rank) {
        best_rank = rank;
        candidate = way;
      }
      if (!nest.shares_inputs()) break;
    }
  }
  return candidate.nest().shared != before;
}

}  // namespace mlc
