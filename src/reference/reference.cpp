#include "reference/reference.h"

#include <algorithm>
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
    const auto bytes_of = [&](const TensorView& view) {
      return element_count(view.shape) * element_bytes(given.dtype);
    };
    const bool has_prior = given.prior_output != nullptr;
    int64_t bytes = (has_prior ? 2 : 1) * Buffer::footprint(bytes_of(given.output));
    for (const TensorView& input : given.inputs)
      bytes = checked_add(bytes, Buffer::footprint(bytes_of(input)));
    rerun.reserve(bytes);

    for (TensorView& input : evaluation_.inputs) {
      inputs_.push_back(input_buffers_.emplace_back(bytes_of(input)).data());
      input.data = inputs_.back();
    }
    evaluation_.is_random = true;
    output_ = Buffer(bytes_of(given.output));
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
      std::memset(output_.data(), evaluation_.touches.first == Touch::Zero ? 0xff : 0, output_.size());
      return;
    }
    // Small beside the sums, so as not to hide them.
    const Spread spread = {.centre = kind == StandIn::Positive ? 0.02 : 0, .radius = 0.01};
    fill_uniform(prior_.data(), element_count(evaluation_.output.shape), evaluation_.dtype, seed, spread);
    std::memcpy(output_.data(), prior_.data(), output_.size());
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
  const reference::Coverage coverage =
      reference::plan_coverage(schedule, formula.extents, is_linear, options.work_budget);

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
  CheckResult result =
      tally.verdict(evaluation.touches.last == Touch::Zero || std::ranges::count(formula.extents, 0) > 0);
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
