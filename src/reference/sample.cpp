#include "reference/sample.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/failure.h"
#include "support/random.h"

namespace mlc::reference {
namespace {

/// About a second.
constexpr double kWorkBudget = 6e8;
/// 256 MiB.
constexpr double kElementBudget = 1 << 23;
constexpr double kMostElements = 16 * kElementBudget;
constexpr int kSlices = 8;

bool is_affordable(const Schedule& schedule, int times) {
  return times * schedule.work <= kWorkBudget && schedule.largest_result <= kElementBudget;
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

Sample choose_sample(const Formula& formula, uint64_t seed) {
  Sample sample = {
      .extents = formula.extents, .schedule = schedule_in_pairs(formula, formula.extents), .slices = {{}}};
  if (is_affordable(sample.schedule, 1)) return sample;

  const std::vector<Variable>& outputs = formula.terms.back().variables;
  while (!is_affordable(sample.schedule, kSlices) && halve_longest(outputs, sample.extents)) {
    sample.schedule = schedule_in_pairs(formula, sample.extents);
  }
  if (sample.schedule.largest_result > kMostElements) {
    throw Failure(Cause::LimitExceeded,
                  "the result cannot be checked: the reference needs too large an intermediate");
  }
  if (sample.extents == formula.extents) return sample;

  Random random(seed);
  sample.slices.resize(
      static_cast<size_t>(std::clamp<double>(kWorkBudget / sample.schedule.work, 1, kSlices)));
  for (int slice = 0; slice < std::ssize(sample.slices); ++slice) {
    for (const Variable variable : outputs) {
      sample.slices[slice].spacings[variable] =
          place(slice, sample.extents[variable], formula.extents[variable], random);
    }
  }
  return sample;
}

}  // namespace mlc::reference
