#include "einsum/describe.h"

#include "einsum/planning/steering.h"
#include "op/text/explain.h"
#include "op/text/kernel_uses.h"
#include "support/text.h"

namespace mlc {
namespace {

UserNames names_in(const Plan& plan, size_t step) { return names_of_step(plan.tree, plan.steps, step); }

std::string schedule_of_step(const Plan& plan, size_t step) {
  return schedule_of(plan.operations[plan.steps[step].operations.front()].plan, names_in(plan, step));
}

std::string describe_slicing(const Plan& plan, int stage_number) {
  const Stage& stage = plan.stages[stage_number];
  const auto steps = std::ranges::equal_range(plan.steps, stage_number, {}, &Step::stage);
  const auto describe = [&](Slice slice) {
    return concat(slice.size, ' ', plan.tree.labels[slice.label].name);
  };
  return concat(
      "steps ", steps.begin() - plan.steps.begin() + 1, " to ", steps.end() - plan.steps.begin(),
      " run together on each of ", stage.slice_count, " slices of ", join(stage.slices, " × ", describe),
      stage.threads > 1 ? concat(", shared among ", stage.threads, " threads") : "", "; on one slice:");
}

}  // namespace

std::vector<StepDescription> describe_steps(const Plan& plan) {
  const std::vector<KernelListing> listings = plan.executable.listings();
  std::vector<StepDescription> descriptions;
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const Step& step = plan.steps[number];
    std::vector<std::string> details =
        explain(plan.operations[step.operations.front()], names_in(plan, number), plan.machine, listings);
    if (!plan.stages[step.stage].slices.empty())
      details.insert(details.begin(), describe_slicing(plan, step.stage));
    if (step.is_constant)
      details.insert(details.begin(), "once, before all runs, since its operands are constant:");
    descriptions.push_back({describe_operation(plan.tree, step.node), step.is_constant ? 0 : step.flops,
                            schedule_of_step(plan, number), std::move(details)});
  }
  return descriptions;
}

std::string schedule_of(const Plan& plan) {
  if (plan.steps.size() == 1) return schedule_of_step(plan, 0);
  std::string text;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    text += concat(step == 0 ? "" : "\n", step + 1, ": ", schedule_of_step(plan, step));
  }
  return text;
}

std::vector<KernelListing> describe_kernels(const Plan& plan) {
  std::vector<KernelListing> listings = plan.executable.listings();
  for (size_t number = 0; number < plan.steps.size(); ++number) {
    const Step& step = plan.steps[number];
    const std::string where =
        concat(plan.stages[step.stage].slices.empty() ? "step " : "a slice of step ", number + 1);
    for (const int operation : step.operations) {
      describe_kernel_uses(plan.operations[operation], names_in(plan, number), where,
                           plan.executable.program(), listings);
    }
  }
  return listings;
}

}  // namespace mlc
