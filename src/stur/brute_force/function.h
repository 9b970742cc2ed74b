#pragma once

#include <optional>
#include <vector>

#include "stur/brute_force/terms.h"

namespace mlc::stur::brute_force {

/// A call, ready to be evaluated. Its public functions are those of a Sum.
class Function {
 public:
  Function(Context& context, const Call& call, Scope scope, Position position);

  std::vector<Value> values_in(Box box);
  bool may_lack_numbers() const;
  double slack() const { return std::max(arguments_.front().slack(), arguments_.back().slack()); }

 private:
  std::vector<Value> extremes_in(Box box);
  Value apply(const Value& argument);

  Context& context_;
  ir::Op function_;
  std::vector<Sum> arguments_;
  /// Of a search: the outer variables, and then the searched ones.
  std::optional<Search> range_;
};

}  // namespace mlc::stur::brute_force
