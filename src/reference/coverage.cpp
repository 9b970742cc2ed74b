#include "reference/coverage.h"

#include <algorithm>
#include <limits>

#include "reference/projection.h"
#include "support/arithmetic.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::reference {
namespace {

// An element takes 16 bytes with its scale, or 24 if it is complex.
constexpr double kElementsOfTile = 1 << 23;
constexpr double kMostElements = 1 << 28;
constexpr double kFewestRows = 8;
constexpr double kMostRows = 256;

/// With extent 1 for the output's variables, apart from some.
Extents extents_of_row(const Schedule& schedule, Extents extents, const Variables& along) {
  for (const Variable variable : schedule.back().variables) {
    if (std::ranges::count(along, variable) == 0) extents[variable] = 1;
  }
  return extents;
}

double work_of_tiles(const Schedule& schedule, const Extents& extents, const Extents& tile) {
  double work = cost_of(schedule, tile).work;
  for (const Variable variable : schedule.back().variables)
    work *= static_cast<double>(ceil_div(extents[variable], tile[variable]));
  return work;
}

std::vector<Slice> cut_into_tiles(const Variables& variables, const Extents& extents, const Extents& tile) {
  std::vector<Slice> tiles = {Slice::whole(extents)};
  for (const Variable variable : variables) {
    std::vector<Slice> finer;
    for (Slice slice : tiles) {
      for (int64_t first = 0; first < extents[variable]; first += tile[variable]) {
        slice.firsts[variable] = first;
        slice.extents[variable] = std::min(tile[variable], extents[variable] - first);
        finer.push_back(slice);
      }
    }
    tiles = std::move(finer);
  }
  return tiles;
}

/// Of the projection and of the rows that it points to.
Cost cost_of_projecting(const Schedule& schedule, const Extents& extents, const Variables& projected) {
  const Cost sums = cost_of(project(schedule, projected), extents);
  const Cost row = cost_of(schedule, extents_of_row(schedule, extents, projected));
  return {sums.work + kFewestRows * row.work, std::max(sums.largest_result, row.largest_result)};
}

/// Adds the variable that helps most, as long as any does. The shorter the rows, the smaller the error that
/// stands out of their noise, so it stops once the budget is met.
Variables choose_projected(const Schedule& schedule, const Extents& extents, double work_budget) {
  Variables projected;
  double least_work = std::numeric_limits<double>::infinity();
  for (bool has_gained = true; has_gained && least_work > work_budget;) {
    has_gained = false;
    const Variables so_far = projected;
    for (const Variable variable : schedule.back().variables) {
      if (std::ranges::count(so_far, variable) > 0) continue;
      Variables more = so_far;
      more.push_back(variable);
      const double work = cost_of_projecting(schedule, extents, more).work;
      if (work >= least_work) continue;
      least_work = work;
      projected = std::move(more);
      has_gained = true;
    }
  }
  return projected;
}

}  // namespace

Schedule choose_schedule(const Formula& formula, const Evaluation& evaluation) {
  const auto least_cost = [&](const Schedule& schedule) {
    return cost_of(schedule, extents_of_row(schedule, formula.extents, {}));
  };
  Schedule given = schedule_in_pairs(formula, evaluation.order);
  const Cost cost = least_cost(given);
  if (cost.largest_result <= kElementsOfTile) return given;
  Schedule greedy = schedule_in_pairs(formula, {});
  const Cost other = least_cost(greedy);
  const bool is_affordable = other.work <= cost.work || cost.largest_result > kMostElements;
  return other.largest_result < cost.largest_result && is_affordable ? std::move(greedy) : std::move(given);
}

Extents tile_extents(const Schedule& schedule, const Extents& extents) {
  const double most_elements =
      std::max(kElementsOfTile, cost_of(schedule, extents_of_row(schedule, extents, {})).largest_result);
  for (Extents tile = extents;;) {
    const auto too_large = std::ranges::find_if(schedule, [&](const Formula::Term& term) {
      return !term.operands.empty() && size_of(term.variables, tile) > most_elements;
    });
    if (too_large == schedule.end()) return tile;
    std::vector<Extents> halves;
    for (const Variable variable : too_large->variables) {
      if (tile[variable] == 1 || !std::ranges::binary_search(schedule.back().variables, variable)) continue;
      halves.push_back(tile);
      halves.back()[variable] = ceil_div(tile[variable], 2);
    }
    tile = std::ranges::min(halves, {},
                            [&](const Extents& half) { return work_of_tiles(schedule, extents, half); });
  }
}

Coverage plan_coverage(const Schedule& schedule, const Extents& extents, bool may_project,
                       double work_budget) {
  const Extents tile = tile_extents(schedule, extents);
  const double work = work_of_tiles(schedule, extents, tile);
  if (may_project && work > work_budget) {
    const Variables projected = choose_projected(schedule, extents, work_budget / 4);
    const Cost cost = cost_of_projecting(schedule, extents, projected);
    const bool pays = cost.work < work / 2 || work_budget == 0;
    if (!projected.empty() && pays && cost.largest_result <= kMostElements) {
      const double row_work = cost_of(schedule, extents_of_row(schedule, extents, projected)).work;
      const double rows = std::clamp(work_budget / 4 / row_work, kFewestRows, kMostRows);
      return {.projected = projected, .suspect_rows = static_cast<size_t>(rows)};
    }
  }
  if (const double elements = cost_of(schedule, tile).largest_result; elements > kMostElements) {
    throw Failure(Cause::LimitExceeded,
                  concat("the result cannot be checked: the reference would need an intermediate of ",
                         format_bytes(2 * sizeof(double) * elements)));
  }
  return {.tiles = cut_into_tiles(schedule.back().variables, extents, tile)};
}

}  // namespace mlc::reference
