#pragma once

#include <vector>

#include "reference/formula.h"

namespace mlc::reference {

/// A formula's terms, regrouped so that each operation, a step, has one or two operands.
using Schedule = std::vector<Formula::Term>;

/// Follows `order`, or if that is empty, finds one.
Schedule schedule_in_pairs(const Formula& formula, const InputPairs& order);

/// In elements.
double size_of(const Variables& variables, const Extents& extents);
Variables summed_in(const Schedule& schedule, const Formula::Term& step);

/// Of evaluating the values alone.
struct Cost {
  double work = 0;            ///< In nanoseconds of one core, roughly.
  double largest_result = 0;  ///< In elements.
};
Cost cost_of(const Schedule& schedule, const Extents& extents);

}  // namespace mlc::reference
