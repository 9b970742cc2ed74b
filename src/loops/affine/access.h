#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loops/ir/interval.h"
#include "loops/ir/stmt.h"

namespace mlc::ir {

/// They all hold.
using Conditions = std::vector<Expr>;

template <typename Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What holds of a loop's variable.
Conditions conditions_in(const For& loop);
/// What holds of a program's symbols.
Conditions conditions_on(const std::vector<std::string>& symbols);

/// A load or a store, and when it runs. It points into the statements that it was found in.
struct Access {
  std::string array;
  std::vector<Expr> indices;
  /// Absent for a load. An initial value is an assignment of its own, outside the reduction loops.
  std::optional<Update> update;
  /// Around it, outermost first.
  std::vector<const For*> loops;
  /// Of the Ifs and Selects around it.
  Conditions guards;
  /// The array, if a block among the searched statements declares it.
  const Array* local = nullptr;
  /// The array that its statement writes. Empty in a bound or a condition.
  std::string tensor;
  /// That of its statement.
  std::vector<Expr> determined;

  bool is_write() const { return update.has_value(); }
  bool assigns() const { return update == Update::Assign; }
  std::vector<std::string> variables() const;
  /// The bounds of its loops, and its guards.
  Conditions conditions() const;
  /// `outer`, and the ranges of its loops.
  Ranges ranges(Ranges outer) const;
};

/// In the order of the text. A statement that repeats a load counts it once.
std::vector<Access> accesses_in(const Body& body);
/// Leaves out what the loop's own bounds read.
std::vector<Access> accesses_in(const For& loop);

/// "A[i, j + 1]".
std::string to_string(const Access& access);

}  // namespace mlc::ir
