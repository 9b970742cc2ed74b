#pragma once

#include <cstdint>
#include <vector>

#include "reference/formula.h"

namespace mlc::reference {

/// A formula's terms, regrouped so that each operation has one or two operands.
struct Schedule {
  std::vector<Formula::Term> terms;
  double work = 0;            ///< In multiplications, with reading and writing counted as several.
  double largest_result = 0;  ///< In elements.
};

/// `extents` stand in for the formula's own, since a slice is best evaluated in an order of its own. Variant
/// 0 is plainly greedy; each other one bends the choice of pairs in its own way.
Schedule schedule_in_pairs(const Formula& formula, const std::vector<int64_t>& extents, int variant);

}  // namespace mlc::reference
