#include "reference/rounding.h"

#include <algorithm>
#include <cmath>

namespace mlc::reference {
namespace {

/// scales = old_weight * scales + weight * |elements|²
void blend_in_squares(const Tensor& tensor, double old_weight, double weight) {
  const Numbers& scales = tensor.squared_scales;
  for (int64_t index = 0; index < scales.size(); ++index)
    scales[index] = old_weight * scales[index] + weight * std::norm(tensor.view.at(index));
}

}  // namespace

// With elements a and b, and squared scales A and B, a term gives (A + weight a²) b² + (a² + tolerance² A) B.
// The last part is all that is left where both elements have cancelled to zero.
Tensor with_scales(const Step& step, double own_weight, double tolerance) {
  Tensor result = values_of(step);
  result.squared_scales = Numbers(result.size());
  const auto add = [&](double factor, Plane left, Plane right) {
    step.contraction.add(factor, left, right, result.squared_scales.data());
  };
  const Plane left_squares = step.left.plane(Plane::Reading::SquaredMagnitude);
  const Plane right_squares = step.right.plane(Plane::Reading::SquaredMagnitude);
  const bool left_is_exact = step.left.squared_scales.size() == 0;
  const bool right_is_exact = step.right.squared_scales.size() == 0;
  if (left_is_exact && right_is_exact) {
    if (own_weight > 0) add(own_weight, left_squares, right_squares);
  } else if (left_is_exact) {
    blend_in_squares(step.right, 1, own_weight);
    add(1, left_squares, step.right.plane_of_scales());
  } else {
    blend_in_squares(step.left, 1, own_weight);
    add(1, step.left.plane_of_scales(), right_squares);
    if (!right_is_exact) {
      blend_in_squares(step.left, tolerance * tolerance, 1);
      add(1, step.left.plane_of_scales(), step.right.plane_of_scales());
    }
  }
  return result;
}

/// The engine adds at most 512 terms in a register, and then those sums in up to three short levels.
double Rounding::roundings_in_sequence(const Step& step) const {
  const auto terms = static_cast<double>(step.contraction.terms_per_sum());
  return 1 + std::min(terms, 640 + std::sqrt(terms) / 8 + static_cast<double>(slices_per_sum_));
}

/// Of the root of the terms' squares.
double Rounding::usual_share(const Step& step) const {
  // A sum of n roundings is off by about 0.3 √n of them, so this is ten standard deviations.
  return 3 * std::sqrt(roundings_in_sequence(step)) * precision_.roundoff;
}

Tensor Rounding::with_usual_error(const Step& step) const {
  const double tolerances = std::max(usual_share(step) / precision_.tolerance, step.is_last ? 1.0 : 0.0);
  const double weight = tolerances * tolerances;
  Tensor result = with_scales(step, weight, precision_.tolerance);
  // Where the terms have one sign, the partial sums that are rounded outgrow the root of their squares.
  blend_in_squares(result, 1, weight);
  return result;
}

Numbers Rounding::worst_losses(const Step& step, const Tensor& sums) const {
  Numbers losses = magnitudes_of(step).storage;
  const double share = roundings_in_sequence(step) * precision_.roundoff;
  for (int64_t index = 0; index < losses.size(); ++index) losses[index] *= share;
  if (!is_random_) return losses;

  // In a sum of millions of terms, that bound would forgive the loss of a whole block.
  const Numbers squares(losses.size());
  step.contraction.add(1, step.left.plane(Plane::Reading::SquaredMagnitude),
                       step.right.plane(Plane::Reading::SquaredMagnitude), squares.data());
  for (int64_t index = 0; index < losses.size(); ++index) {
    if (!std::isnormal(squares[index])) continue;
    const double size = std::sqrt(squares[index]) + magnitude(sums.view.at(index));
    losses[index] = std::min(losses[index], usual_share(step) * size);
  }
  return losses;
}

Tensor Rounding::moved_by_worst_losses(const Step& step, int probe, Random& random) const {
  Tensor result = values_of(step);
  const Numbers losses = worst_losses(step, result);
  const int parts = part_count(result.view.dtype);
  for (int64_t index = 0; index < result.storage.size(); ++index) {
    double& number = result.storage[index];
    const bool goes_down = probe == 0 ? number < 0 : probe > 1 && random.chance(0.5);
    number += (goes_down ? -1 : 1) * losses[index / parts];
  }
  return result;
}

}  // namespace mlc::reference
