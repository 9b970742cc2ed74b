#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "op/compile.h"
#include "op/model/cost.h"
#include "support/random.h"

namespace mlc {

/// A source of schedules to time beside the planner's own, for tuning and calibration. Each grants the user's
/// directives, and keeps sums as accurate as the planner does.
class Rivals {
 public:
  Rivals(const OperationPlan& planned, Machine machine, Directives wished, UserNames names);

  /// One that was not given before: in turn another outline, and a small change to `leader`. Empty when no
  /// more turn up.
  std::optional<OperationPlan> next(const OperationPlan& leader);

 private:
  Directives directives_for(const OperationPlan& plan, const Schedule& schedule) const;
  Directives changed(const OperationPlan& leader);
  std::optional<OperationPlan> plan_if_new(Directives directives);

  Operation given_;
  Machine machine_;
  Directives wished_;
  UserNames names_;
  /// Lanes, buffers and the held input; the most promising last.
  std::vector<Directives> outlines_;
  Estimate planned_;
  std::set<std::string> known_;
  Random random_{0};
};

}  // namespace mlc
