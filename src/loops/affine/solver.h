#pragma once

#include <map>
#include <optional>
#include <string>

#include "loops/affine/access.h"

namespace mlc::ir {

/// The budget of one question to isl: a fraction of a second.
constexpr int64_t kOperationsPerQuestion = 1'500'000;

struct Solution {
  /// Empty if the search ran out of its budget.
  std::map<std::string, int64_t> values;
  /// Otherwise the conditions are not all affine, and may have no solution after all.
  bool is_certain = false;
};

/// Values of all variables that meet the conditions. Absent only if there are provably none.
///
/// Beyond affine conditions, it knows that a product grows with its factors, which decides most questions on
/// `i * N + j`, `f / N` and `f % N`. A load may have any value.
std::optional<Solution> solve(const Conditions& conditions);

bool are_affine(const Conditions& conditions);

/// False means "not known".
inline bool implies(const Conditions& conditions, const Expr& claim) {
  return !solve(joined(conditions, {negation_of(claim)}));
}

/// A variable's name that no user's can equal.
inline std::string hidden_name(const std::string& stem) { return "\x01" + stem; }

}  // namespace mlc::ir
