// A sum of k random products is √k times as large as they are if they have signs, and k times if not. In a
// network those factors multiply, so each input makes up for its share of the variables that are summed.
// That holds every intermediate of every order near 1 on average. With signs, the typical element can still
// drift far below the average; range.h tells whether it does.

#include "reference/random_inputs.h"

#include <algorithm>
#include <cmath>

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
        for (int64_t count = strides[axis] * parts; count > 0; --count) *number++ *= weight;
      }
    }
  }
}

class Drawing {
 public:
  Drawing(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
          const CheckOptions& options)
      : expression_(expression), evaluation_(evaluation), inputs_(inputs), options_(options) {}

  bool draw_plain() {
    const std::vector<double> radii(inputs_.size(), 1);
    // One product cannot leave the range.
    if (inputs_.size() > 2) return draw_signed(radii);
    fill_signed(radii);
    return true;
  }

  bool draw_scaled() {
    std::vector<double> radii = log_shares_of_sums(formula());
    for (double& radius : radii) radius = std::exp(-radius / 2) / root_mean_square();
    return draw_signed(radii);
  }

  void draw_positive() {
    // The factors of a term vary the less the more there are, so that its logarithm has a variance below 4.
    size_t factors = 0;
    for (const reference::Layout& layout : formula().input_layouts) factors += 1 + layout.size();
    const double radius = std::min(0.5, std::sqrt(12 / static_cast<double>(factors)));
    const std::vector<double> shares = log_shares_of_sums(formula());
    for (size_t input = 0; input < inputs_.size(); ++input) {
      const double mean = std::exp(-shares[input]);
      with_part_type<kFloatingDTypes>(evaluation_.dtype,
                                      [&]<typename Real>(Real) { fill_positive<Real>(input, mean, radius); });
    }
  }

 private:
  const Formula& formula() {
    if (!formula_) formula_ = reference::resolve_labels(expression_, evaluation_);
    return *formula_;
  }

  int parts() const { return part_count(evaluation_.dtype); }
  int64_t count_of(size_t input) const { return element_count(evaluation_.inputs[input].shape); }
  /// Of an element of radius 1.
  double root_mean_square() const { return std::sqrt(parts() / 3.0); }

  void fill(size_t input, Spread spread) {
    fill_uniform(inputs_[input], count_of(input), evaluation_.dtype, seed_of_input(options_.seed, input),
                 spread);
  }

  void fill_signed(const std::vector<double>& radii) {
    for (size_t input = 0; input < inputs_.size(); ++input) fill(input, {.radius = radii[input]});
  }

  bool draw_signed(std::vector<double> radii) {
    fill_signed(radii);
    for (double& radius : radii) radius *= root_mean_square();
    return stays_in_range(formula(), evaluation_, radii, options_.threads);
  }

  template <typename Real>
  void fill_positive(size_t input, double mean, double radius) {
    fill(input, {mean, mean * radius});
    const std::span<Real> numbers(static_cast<Real*>(inputs_[input]), count_of(input) * parts());
    // Small phases, which do not add up to cancellation.
    for (size_t index = 1; parts() == 2 && index < numbers.size(); index += 2)
      numbers[index] = static_cast<Real>((numbers[index] - mean) / 2);
    Random random(~seed_of_input(options_.seed, input));
    weigh_axes(numbers, evaluation_.inputs[input], parts(), radius, random);
  }

  const Expression& expression_;
  const Evaluation& evaluation_;
  std::span<void* const> inputs_;
  CheckOptions options_;
  std::optional<Formula> formula_;
};

}  // namespace

void draw_inputs(const Expression& expression, const Evaluation& evaluation, std::span<void* const> inputs,
                 const CheckOptions& options) {
  Drawing drawing(expression, evaluation, inputs, options);
  if (!drawing.draw_plain() && !drawing.draw_scaled()) drawing.draw_positive();
}

bool draw_stand_in(const Expression& expression, const Evaluation& evaluation, StandIn kind,
                   std::span<void* const> inputs, const CheckOptions& options) {
  Drawing drawing(expression, evaluation, inputs, options);
  if (kind == StandIn::Signed) return drawing.draw_scaled();
  drawing.draw_positive();
  return true;
}

}  // namespace mlc
