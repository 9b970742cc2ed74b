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
/// Some minutes.
constexpr double kMostWork = 2e11;
constexpr int kSlices = 8;

bool fits(const Schedule& schedule, double work, double elements) {
  return schedule.work <= work && schedule.largest_result <= elements;
}

std::vector<int64_t> extents_of_one_element(const Formula& formula) {
  std::vector<int64_t> extents = formula.extents;
  for (const Variable variable : formula.terms.back().variables) extents[variable] = 1;
  return extents;
}

/// Slicing cannot help where even one element is out of reach. A luckier order can.
int best_variant(const Formula& formula, const std::vector<int64_t>& extents, double work_budget) {
  constexpr int kMostTermsScheduled = 30'000;
  const int variants = kMostTermsScheduled / static_cast<int>(formula.terms.size());
  int best = 0;
  double least_work = schedule_in_pairs(formula, extents, best).work;
  for (int variant = 1; variant < variants && least_work > work_budget; ++variant) {
    const double work = schedule_in_pairs(formula, extents, variant).work;
    if (work >= least_work) continue;
    best = variant;
    least_work = work;
  }
  return best;
}

/// False if a single element is left.
bool halve_longest(const std::vector<Variable>& variables, std::vector<int64_t>& extents) {
  const auto longest =
      std::ranges::max_element(variables, {}, [&](Variable variable) { return extents[variable]; });
  if (longest == variables.end() || extents[*longest] <= 1) return false;
  extents[*longest] = ceil_div(extents[*longest], 2);
  return true;
}

void shrink(Sample& sample, const Formula& formula, double work_budget) {
  const std::vector<int64_t> one_element = extents_of_one_element(formula);
  const int variant = best_variant(formula, one_element, work_budget);
  const Schedule least = schedule_in_pairs(formula, one_element, variant);
  if (!fits(least, kMostWork, kMostElements)) {
    throw Failure(Cause::LimitExceeded,
                  "the result cannot be checked: even one element is too much work for the reference");
  }
  // Where one element takes nearly as much as many, shrinking a slice further would gain nothing.
  const double work = std::max(work_budget, 2 * least.work);
  const double elements = std::max(kElementBudget, least.largest_result);
  do {
    sample.schedule = schedule_in_pairs(formula, sample.extents, variant);
  } while (!fits(sample.schedule, work, elements) &&
           halve_longest(formula.terms.back().variables, sample.extents));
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
      .extents = formula.extents, .schedule = schedule_in_pairs(formula, formula.extents, 0), .slices = {{}}};
  if (!fits(sample.schedule, work_budget, kElementBudget)) shrink(sample, formula, work_budget / kSlices);
  if (sample.extents == formula.extents) return sample;

  Random random(seed);
  sample.slices.resize(
      static_cast<size_t>(std::clamp<double>(work_budget / sample.schedule.work, 2, kSlices)));
  for (int slice = 0; slice < std::ssize(sample.slices); ++slice) {
    for (const Variable variable : formula.terms.back().variables) {
      sample.slices[slice].spacings[variable] =
          place(slice, sample.extents[variable], formula.extents[variable], random);
    }
  }
  return sample;
}

}  // namespace mlc::reference
