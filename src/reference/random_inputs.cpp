// A sum of k random products is √k times as large as they are if they have signs, and k times if not. In a
// network those factors multiply, so each input makes up for its share of the variables that are summed.
// That holds every intermediate of every order near 1 on average. With signs, the typical element can still
// drift far below the average; range.h tells whether it does.
//
// An integer result wraps, and so needs no scaling.

#include "reference/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/odd_sums.h"
#include "reference/random_fill.h"
#include "reference/range.h"
#include "reference/view.h"
#include "support/random.h"

namespace mlc {
namespace {

using reference::Formula;

/// For each input, the logarithm of its share in the count of all summed terms.
std::vector<double> log_shares_of_sums(const Formula& formula) {
  std::vector<int> holders(formula.extents.size());
  for (const reference::Layout& layout : formula.input_layouts) {
    for (const auto& [variable, stride] : layout) ++holders[variable];
  }
  std::vector<double> shares;
  for (const reference::Layout& layout : formula.input_layouts) {
    double& share = shares.emplace_back();
    for (const auto& [variable, stride] : layout) {
      if (formula.output_layout.contains(variable) || formula.extents[variable] == 0) continue;
      share += std::log(static_cast<double>(formula.extents[variable])) / holders[variable];
    }
  }
  return shares;
}

/// Sizes that the inputs' types can hold, and whose product with alpha is that of the `wanted` ones if it can
/// be. Integers cannot be small, and need many values to show a fault, so they share half of the digits that
/// the result has room for above 1. The other inputs make up for that.
std::vector<double> fit_to_types(std::vector<double> wanted, const Evaluation& evaluation,
                                 double share_of_integer_range) {
  std::vector<size_t> integers;
  std::vector<size_t> others;
  for (size_t input = 0; input < wanted.size(); ++input)
    (is_integer(evaluation.input_type(input)) ? integers : others).push_back(input);
  const double gain = std::abs(evaluation.touches.alpha.value());
  double log_excess = std::isnormal(gain) ? std::log(gain) : 0;
  const double log_room = std::log(reference::range_of(evaluation.dtype).largest) / 2 - log_excess;
  for (const size_t input : integers) {
    const double lifted = wanted[input] * std::exp(log_room / static_cast<double>(integers.size()));
    const double most = share_of_integer_range * reference::range_of(evaluation.input_type(input)).largest;
    // Integers up to n vary as real numbers up to n + 1/2 do.
    const double size = std::clamp(std::floor(lifted) + 0.5, 1.5, most);
    log_excess += std::log(size / std::exchange(wanted[input], size));
  }
  for (const size_t input : others) {
    const reference::Range range = reference::range_of(evaluation.input_type(input));
    wanted[input] = std::clamp(wanted[input] * std::exp(-log_excess / static_cast<double>(others.size())),
                               range.smallest / 4, range.largest / 16);
  }
  return wanted;
}

/// Multiplies by a weight for each index of each axis. Without those, long sums of positive numbers would
/// all come out alike, and it would not show if axes were mixed up.
template <typename Real>
void weigh_axes(std::span<Real> numbers, const TensorView& view, int parts, double radius, Random& random) {
  const Strides strides = view.actual_strides();
  for (size_t axis = 0; axis < strides.size() && !numbers.empty(); ++axis) {
    if (view.shape[axis] == 1) continue;
    std::vector<Real> weights(view.shape[axis]);
    for (Real& weight : weights) weight = static_cast<Real>(1 + radius * (2 * random.fraction() - 1));
    for (auto number = numbers.begin(); number != numbers.end();) {
      for (const Real weight : weights) {
        for (int64_t count = strides[axis] * parts; count > 0; --count, ++number)
          *number = static_cast<Real>(*number * weight);
      }
    }
  }
}

class Drawing {
 public:
  Drawing(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
          const CheckOptions& options)
      : evaluation_(evaluation),
        inputs_(inputs),
        options_(options),
        formula_(reference::resolve_labels(expression, evaluation)) {}

  bool draw_plain() {
    std::vector<double> radii;
    for (size_t input = 0; input < inputs_.size(); ++input)
      radii.push_back(plain_spread(type_of(input)).radius);
    return draw_signed(radii);
  }

  bool draw_scaled() {
    std::vector<double> radii = log_shares_of_sums(formula_);
    const double power = first_with_signs() ? 0.5 : 1;
    for (size_t input = 0; input < inputs_.size(); ++input)
      radii[input] = std::exp(-radii[input] * power) / root_mean_square(input);
    return draw_signed(fit_to_types(radii, evaluation_, 1));
  }

  /// For an integer result.
  void draw_wrapping(StandIn kind) {
    for (size_t input = 0; input < inputs_.size(); ++input) {
      const Spread small = {sign_of(input) * kSmallPositiveIntegers.centre, kSmallPositiveIntegers.radius};
      fill(input, kind == StandIn::Signed ? plain_spread(type_of(input)) : small);
    }
    if (inputs_.size() > 2) make_sums_odd(formula_, evaluation_, inputs_);
  }

  void draw_positive() {
    // The factors of a term vary the less the more there are, so that its logarithm has a variance below 4.
    size_t factors = 0;
    for (const reference::Layout& layout : formula_.input_layouts) factors += 1 + layout.size();
    const double radius = std::min(0.5, std::sqrt(12 / static_cast<double>(factors)));
    std::vector<double> means = log_shares_of_sums(formula_);
    for (double& mean : means) mean = std::exp(-mean);
    means = fit_to_types(means, evaluation_, 0.5);
    for (size_t input = 0; input < inputs_.size(); ++input) {
      with_part_type(type_of(input), [&]<typename Part>(Part) {
        if constexpr (std::is_integral_v<Part>) {
          fill(input, {sign_of(input) * means[input], means[input] / 2});
        } else {
          fill_positive<Part>(input, means[input], radius);
        }
      });
    }
  }

 private:
  DType type_of(size_t input) const { return evaluation_.input_type(input); }
  int parts(size_t input) const { return part_count(type_of(input)); }
  int64_t count_of(size_t input) const { return element_count(evaluation_.inputs[input].shape); }
  /// Of an element of radius 1.
  double root_mean_square(size_t input) const { return std::sqrt(parts(input) / 3.0); }

  std::optional<size_t> first_with_signs() const {
    for (size_t input = 0; input < inputs_.size(); ++input) {
      if (facts_of(type_of(input)).kind != NumberKind::Unsigned) return input;
    }
    return std::nullopt;
  }

  /// Of "positive" data. One input makes up for a negative alpha, or a ReLU would leave only zeros.
  double sign_of(size_t input) const {
    const Touches& touches = evaluation_.touches;
    return touches.last == Touch::Relu && touches.alpha.value().real() < 0 && input == first_with_signs() ? -1
                                                                                                          : 1;
  }

  void fill(size_t input, Spread spread) {
    fill_uniform(inputs_[input], count_of(input), type_of(input), seed_of_input(options_.seed, input),
                 spread);
  }

  bool draw_signed(const std::vector<double>& radii) {
    std::vector<double> sizes = radii;
    for (size_t input = 0; input < inputs_.size(); ++input) sizes[input] *= root_mean_square(input);
    if (!suits_output(formula_, evaluation_, sizes)) return false;
    for (size_t input = 0; input < inputs_.size(); ++input) fill(input, {.radius = radii[input]});
    // One product cannot leave the range of its sums.
    return inputs_.size() <= 2 || stays_in_range(formula_, evaluation_, sizes, options_.threads);
  }

  template <typename Real>
  void fill_positive(size_t input, double mean, double radius) {
    fill(input, {sign_of(input) * mean, mean * radius});
    const std::span<Real> numbers(static_cast<Real*>(inputs_[input]), count_of(input) * parts(input));
    // Small phases, which do not add up to cancellation.
    for (size_t index = 1; parts(input) == 2 && index < numbers.size(); index += 2)
      numbers[index] = static_cast<Real>((numbers[index] - mean) / 2);
    Random random(~seed_of_input(options_.seed, input));
    weigh_axes(numbers, evaluation_.inputs[input], parts(input), radius, random);
  }

  const Evaluation& evaluation_;
  std::span<void* const> inputs_;
  CheckOptions options_;
  Formula formula_;
};

}  // namespace

void draw_inputs(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
                 const CheckOptions& options) {
  Drawing drawing(expression, evaluation, inputs, options);
  if (is_integer(evaluation.dtype)) return drawing.draw_wrapping(StandIn::Signed);
  if (!drawing.draw_plain() && !drawing.draw_scaled()) drawing.draw_positive();
}

bool draw_stand_in(const Expression& expression, const Evaluation& evaluation, StandIn kind,
                   std::span<void* const> inputs, const CheckOptions& options) {
  Drawing drawing(expression, evaluation, inputs, options);
  if (is_integer(evaluation.dtype)) {
    drawing.draw_wrapping(kind);
    return true;
  }
  if (kind == StandIn::Signed) return drawing.draw_scaled();
  drawing.draw_positive();
  return true;
}

}  // namespace mlc
