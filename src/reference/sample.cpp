#include "reference/sample.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/failure.h"
#include "support/random.h"

namespace mlc::reference {
namespace {

/// 256 MiB.
constexpr double kElementBudget = 1 << 23;
constexpr double kMostElements = 16 * kElementBudget;
constexpr int kSlices = 8;

bool fits(const Schedule& schedule, double work, double elements) {
  return schedule.work <= work && schedule.largest_result <= elements;
}

Schedule schedule_for_one_element(const Formula& formula) {
  std::vector<int64_t> extents = formula.extents;
  for (const Variable variable : formula.terms.back().variables) extents[variable] = 1;
  return schedule_in_pairs(formula, extents);
}

/// False if a single element is left.
bool halve_longest(const std::vector<Variable>& variables, std::vector<int64_t>& extents) {
  const auto longest =
      std::ranges::max_element(variables, {}, [&](Variable variable) { return extents[variable]; });
  if (longest == variables.end() || extents[*longest] <= 1) return false;
  extents[*longest] = ceil_div(extents[*longest], 2);
  return true;
}

/// Slice 0 is the output's last corner and slice 1 its first, where partial tiles go wrong. The rest are
/// anywhere.
Slice::Spacing place(int slice, int64_t count, int64_t extent, Random& random) {
  if (slice < 2) return {.first = slice == 0 ? extent - count : 0};
  const int64_t step = count > 1 ? 1 + random.below((extent - 1) / (count - 1)) : 1;
  return {.first = random.below(extent - (count - 1) * step), .step = step};
}

}  // namespace

View Slice::of(View whole) const {
  for (auto& [variable, stride] : whole.layout) {
    const auto spacing = spacings.find(variable);
    if (spacing == spacings.end()) continue;
    whole.origin += spacing->second.first * stride;
    stride *= spacing->second.step;
  }
  return whole;
}

Sample choose_sample(const Formula& formula, uint64_t seed, double work_budget) {
  Sample sample = {
      .extents = formula.extents, .schedule = schedule_in_pairs(formula, formula.extents), .slices = {{}}};
  if (fits(sample.schedule, work_budget, kElementBudget)) return sample;

  // Where one element takes nearly as much as many, shrinking a slice further would gain nothing.
  const Schedule least = schedule_for_one_element(formula);
  if (least.largest_result > kMostElements) {
    throw Failure(Cause::LimitExceeded,
                  "the result cannot be checked: the reference needs too large an intermediate");
  }
  const double work = std::max(work_budget / kSlices, 2 * least.work);
  const double elements = std::max(kElementBudget, least.largest_result);
  const std::vector<Variable>& outputs = formula.terms.back().variables;
  while (!fits(sample.schedule, work, elements) && halve_longest(outputs, sample.extents)) {
    sample.schedule = schedule_in_pairs(formula, sample.extents);
  }
  if (sample.extents == formula.extents) return sample;

  Random random(seed);
  sample.slices.resize(
      static_cast<size_t>(std::clamp<double>(work_budget / sample.schedule.work, 2, kSlices)));
  for (int slice = 0; slice < std::ssize(sample.slices); ++slice) {
    for (const Variable variable : outputs) {
      sample.slices[slice].spacings[variable] =
          place(slice, sample.extents[variable], formula.extents[variable], random);
    }
  }
  return sample;
}

}  // namespace mlc::reference
