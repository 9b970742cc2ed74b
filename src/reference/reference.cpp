#include "reference/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reference/evaluate.h"
#include "reference/formula.h"
#include "reference/precision.h"
#include "reference/sample.h"

namespace mlc {
namespace reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

Complex touched(Touch touch, Complex value) {
  const auto relu = [](double part) { return part < 0 ? 0 : part; };  // Keeps NaN.
  if (touch == Touch::Relu) return {relu(value.real()), relu(value.imag())};
  return touch == Touch::Zero ? 0 : value;
}

/// Whether an infinity may turn up as NaN. In complex products, and in operations whose order is free, that
/// depends on how the terms are grouped: (2 - 1) * inf is inf, but 2 * inf - inf is NaN.
bool infinities_depend_on_order(const Expression& expression, DType dtype) {
  const auto is_wide = [](const Expression::Term& term) { return term.operands.size() > 2; };
  return is_complex(dtype) || std::ranges::any_of(expression.terms, is_wide);
}

class Judge {
 public:
  Judge(const Expression& expression, const Evaluation& evaluation)
      : precision_(precision_of(evaluation.dtype)),
        last_touch_(evaluation.touches.last),
        infinity_may_be_nan_(infinities_depend_on_order(expression, evaluation.dtype)) {}

  /// `sums` are what the output should hold before its last touch.
  void compare(const std::vector<Sum>& sums, const View& output, const Walk& walk,
               CheckResult& result) const {
    double largest = 0;
    for (const Sum& sum : sums) {
      if (is_finite(sum.value)) largest = std::max(largest, std::abs(sum.value));
    }
    for (int64_t point = 0; point < std::ssize(sums); ++point) {
      const Sum& sum = sums[point];
      const double error = error_of(output.at(walk.offset_of(point)), touched(last_touch_, sum.value));
      if (error == 0) continue;
      const double relative = error == kInfinity ? kInfinity : error / scale_of(sum, largest);
      result.max_error = std::max(result.max_error, relative);
    }
    result.checked_elements += std::ssize(sums);
    result.passed = result.max_error <= precision_.tolerance;
  }

 private:
  double error_of(Complex got, Complex want) const {
    if (is_finite(got) && is_finite(want)) return std::abs(got - want);
    if (is_finite(got)) return kInfinity;
    if (is_finite(want)) return std::abs(want) > precision_.largest ? 0 : kInfinity;
    const bool same_kind = got == want || (std::isnan(got.real()) && std::isnan(want.real()));
    return same_kind || infinity_may_be_nan_ ? 0 : kInfinity;
  }

  /// What an error is measured against: the sum of the terms' magnitudes. In long chains that dwarfs the
  /// values, so it is capped by the largest result or, where all results cancel by chance, by the size of a
  /// typical one.
  double scale_of(const Sum& sum, double largest) const {
    const double cap = std::fmax(100 * largest, 10 * std::sqrt(sum.squares));
    return std::max(std::fmin(sum.magnitudes, cap), precision_.smallest / precision_.tolerance);
  }

  Precision precision_;
  Touch last_touch_;
  bool infinity_may_be_nan_;
};

void add_prior_output(std::vector<Sum>& sums, const View& prior, const Walk& walk, Touch first_touch) {
  for (int64_t point = 0; point < std::ssize(sums); ++point) {
    const Complex value = touched(first_touch, prior.at(walk.offset_of(point)));
    sums[point].value += value;
    sums[point].magnitudes += std::abs(value);
    sums[point].squares += std::norm(value);
  }
}

CheckResult check(const Expression& expression, const Evaluation& evaluation, uint64_t seed,
                  double work_budget) {
  const Formula formula = resolve_labels(expression, evaluation);
  const Sample sample = choose_sample(formula, seed, work_budget);
  const Judge judge(expression, evaluation);
  CheckResult result = {.sampled = sample.extents != formula.extents};
  for (const Slice& slice : sample.slices) {
    const auto view_of = [&](const void* data, const Layout& layout) {
      return slice.of({data, evaluation.dtype, layout});
    };
    std::vector<View> inputs;
    for (size_t input = 0; input < evaluation.inputs.size(); ++input) {
      inputs.push_back(view_of(evaluation.inputs[input].data, formula.input_layouts[input]));
    }
    std::vector<Sum> sums = evaluate(sample.schedule, sample.extents, inputs);
    const View output = view_of(evaluation.output.data, formula.output_layout);
    const Walk walk(formula.terms.back().variables, sample.extents, output.layout);
    if (evaluation.prior_output != nullptr) {
      add_prior_output(sums, view_of(evaluation.prior_output, formula.output_layout), walk,
                       evaluation.touches.first);
    }
    judge.compare(sums, output, walk, result);
  }
  return result;
}

}  // namespace
}  // namespace reference

CheckResult check_against_reference(const Expression& expression, const Evaluation& evaluation, uint64_t seed,
                                    double work_budget) {
  if (element_count(evaluation.output.shape) == 0) return {.passed = true};
  return reference::check(expression, evaluation, seed, work_budget);
}

}  // namespace mlc
