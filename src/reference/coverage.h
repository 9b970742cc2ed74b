#pragma once

#include <vector>

#include "reference/schedule.h"
#include "reference/view.h"

namespace mlc::reference {

/// How a check reaches every element of the output: in one of two ways.
struct Coverage {
  /// Slices that make up the whole, and are small enough to evaluate.
  std::vector<Slice> tiles;
  /// Or else the variables to sum with random weights; see projection.h.
  Variables projected;
  size_t suspect_rows = 0;
};

/// Follows the evaluation's order, unless its intermediates are huge and a greedy order has smaller ones.
Schedule choose_schedule(const Formula& formula, const Evaluation& evaluation);

/// Projects only where the whole exceeds the budget and that saves much. Throws Failure if neither way fits
/// in memory.
Coverage plan_coverage(const Schedule& schedule, const Extents& extents, bool may_project,
                       double work_budget);

/// Those of a tile whose intermediates take some hundred MiB at most, as far as the output can be cut.
Extents tile_extents(const Schedule& schedule, const Extents& extents);

}  // namespace mlc::reference
