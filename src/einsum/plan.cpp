#include "einsum/plan.h"

namespace mlc {

double Plan::flops() const {
  double total = 0;
  for (const Step& step : steps) total += step.is_constant ? 0 : step.flops;
  return total;
}

double Plan::estimated_seconds() const {
  double total = 0;
  for (const Step& step : steps) {
    if (step.is_constant) continue;
    const Stage& stage = stages[step.stage];
    total += operations[step.operations.front()].seconds() * static_cast<double>(stage.slice_count) /
             stage.threads;
  }
  return total;
}

int64_t Plan::most_slices_per_sum() const {
  int64_t most = 1;
  for (const Stage& stage : stages) most = std::max(most, stage.slices_per_sum);
  return most;
}

}  // namespace mlc
