#include "reference/reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reference/coverage.h"
#include "reference/judge.h"
#include "reference/projection.h"
#include "reference/random_fill.h"
#include "reference/random_inputs.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// An evaluation on data of our own.
class StandInRun {
 public:
  StandInRun(const Evaluation& given, const Rerun& rerun) : evaluation_(given) {
    const auto bytes_of_input = [&](size_t input) {
      return element_count(given.inputs[input].shape) * element_bytes(given.input_type(input));
    };
    const int64_t output_bytes = element_count(given.output.shape) * element_bytes(given.dtype);
    const bool has_prior = given.adds_to_prior_output();
    int64_t bytes = (has_prior ? 2 : 1) * Buffer::footprint(output_bytes);
    for (size_t input = 0; input < given.inputs.size(); ++input)
      bytes = checked_add(bytes, Buffer::footprint(bytes_of_input(input)));
    rerun.reserve(bytes);

    for (size_t input = 0; input < given.inputs.size(); ++input) {
      inputs_.push_back(input_buffers_.emplace_back(bytes_of_input(input)).data());
      evaluation_.inputs[input].data = inputs_.back();
    }
    evaluation_.is_random = true;
    output_ = Buffer(output_bytes);
    evaluation_.output.data = output_.data();
    if (has_prior) prior_ = Buffer(output_.size());
    evaluation_.prior_output = has_prior ? prior_.data() : nullptr;
  }

  std::optional<CheckResult> check(const Expression& expression, StandIn kind, const Rerun& rerun,
                                   const CheckOptions& options) {
    if (!draw_stand_in(expression, evaluation_, kind, inputs_, options)) return std::nullopt;
    reset_output(kind, options.seed);
    rerun.execute(std::vector<const void*>(inputs_.begin(), inputs_.end()), output_.data());
    return check_against_reference(expression, evaluation_, options);
  }

 private:
  void reset_output(StandIn kind, uint64_t seed) {
    if (evaluation_.prior_output == nullptr) {
      // All ones are NaN, which gives away an element that is never written.
      std::memset(output_.data(), evaluation_.overwrites_output() ? 0xff : 0, output_.size());
      return;
    }
    fill_uniform(prior_.data(), element_count(evaluation_.output.shape), evaluation_.dtype, seed,
                 spread_of_prior(kind));
    std::memcpy(output_.data(), prior_.data(), output_.size());
  }

  Spread spread_of_prior(StandIn kind) const {
    const bool is_positive = kind == StandIn::Positive;
    if (is_integer(evaluation_.dtype))
      return is_positive ? kSmallPositiveIntegers : plain_spread(evaluation_.dtype);
    // Small beside the sums, so as not to hide them.
    const double radius = 0.01 / std::fmax(1, std::abs(evaluation_.touches.beta.value()));
    return {.centre = is_positive ? 2 * radius : 0, .radius = radius};
  }

  Evaluation evaluation_;
  std::vector<Buffer> input_buffers_;
  std::vector<void*> inputs_;
  Buffer prior_;
  Buffer output_;
};

}  // namespace

CheckResult check_against_reference(const Expression& expression, const Evaluation& evaluation,
                                    const CheckOptions& options) {
  if (element_count(evaluation.output.shape) == 0) return {.passed = true, .conclusive = true};
  const reference::Formula formula = reference::resolve_labels(expression, evaluation);
  const reference::Schedule schedule = reference::choose_schedule(formula, evaluation);
  const bool is_linear = evaluation.touches.first != Touch::Relu && evaluation.touches.last == Touch::None;
  // In the sum of a row, the roundings of a narrow output would drown a wrong element.
  const bool may_project = is_linear && !is_narrow_type(evaluation.dtype);
  const reference::Coverage coverage =
      reference::plan_coverage(schedule, formula.extents, may_project, options.work_budget);

  Tally tally(evaluation.dtype);
  const reference::Judge judge(formula, schedule, evaluation, options);
  const bool sampled = !coverage.projected.empty();
  const std::vector<reference::Slice> slices =
      sampled ? suspect_rows(formula, schedule, evaluation, coverage.projected, coverage.suspect_rows,
                             options, tally)
              : coverage.tiles;
  for (const reference::Slice& slice : slices) {
    if (!tally.is_wrong()) judge.compare(slice, tally);
  }
  const bool ignores_inputs = evaluation.touches.last == Touch::Zero ||
                              evaluation.touches.alpha.value() == 0.0 ||
                              std::ranges::count(formula.extents, 0) > 0;
  CheckResult result = tally.verdict(ignores_inputs);
  result.sampled = sampled;
  return result;
}

CheckResult check_einsum(const Expression& expression, const Evaluation& evaluation, const Rerun& rerun,
                         const CheckOptions& options) {
  CheckOptions for_stand_in = options;
  for_stand_in.seed = ~options.seed;
  return settle(check_against_reference(expression, evaluation, options), [&](StandIn kind) {
    return StandInRun(evaluation, rerun).check(expression, kind, rerun, for_stand_in);
  });
}

}  // namespace mlc
