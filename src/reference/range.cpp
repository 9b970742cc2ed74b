// The mean square of an intermediate of random signed data follows from the count of its terms. But short
// sums and products spread the logarithms of the elements, and the typical one sinks below that mean. An
// estimate of the spread settles nearly all jobs; those near an edge of the range are evaluated.

#include "reference/range.h"

#include <algorithm>
#include <cmath>

#include "reference/coverage.h"
#include "reference/evaluate.h"

namespace mlc::reference {
namespace {

/// In natural logarithms of an element's magnitude.
struct LogSize {
  double root_mean_square = 0;
  double variance = 0;  ///< At most.
  bool has_signs = false;

  double typical() const { return root_mean_square - variance / 2; }
  /// The largest element lies between these two.
  double low() const { return typical() - 4 * std::sqrt(variance) - 1; }
  double high() const { return root_mean_square + 2 * std::sqrt(variance) + 4; }
};

std::vector<LogSize> estimate_sizes(const Schedule& schedule, const Extents& extents,
                                    const Evaluation& evaluation, const std::vector<double>& input_sizes) {
  // The logarithm of a normal number has this variance. A sum of k terms averages most of it out.
  constexpr double kVarianceOfFactor = 1.3;
  std::vector<LogSize> sizes;
  size_t input = 0;
  for (const Formula::Term& term : schedule) {
    if (term.operands.empty()) {
      const bool has_signs = facts_of(evaluation.input_type(input)).kind != NumberKind::Unsigned;
      sizes.push_back({std::log(input_sizes[input++]), 0, has_signs});
      continue;
    }
    const double terms = size_of(summed_in(schedule, term), extents);
    LogSize size = {std::log(terms) / 2, term.operands.size() == 2 ? kVarianceOfFactor / terms : 0};
    for (const int operand : term.operands) {
      size.root_mean_square += sizes[operand].root_mean_square;
      size.variance += sizes[operand].variance;
      size.has_signs = size.has_signs || sizes[operand].has_signs;
    }
    if (!size.has_signs) size.root_mean_square += std::log(terms) / 2;
    sizes.push_back(size);
  }
  return sizes;
}

bool is_in_range(const Tensor& tensor, const Precision& precision) {
  bool is_all_zero = true;
  for (int64_t index = 0; index < tensor.size(); ++index) {
    const double size = magnitude(tensor.view.at(index));
    // Partial sums need some room above the whole.
    if (size != 0 && !(size >= precision.smallest && size <= precision.largest / 2)) return false;
    is_all_zero = is_all_zero && size == 0;
  }
  return !is_all_zero;
}

}  // namespace

bool suits_output(const Formula& formula, const Evaluation& evaluation, const std::vector<double>& sizes) {
  const double gain = std::abs(evaluation.touches.alpha.value());
  const bool stores_sums_as_they_are = gain == 1 && !is_narrow_type(evaluation.dtype);
  if (stores_sums_as_they_are || !std::isnormal(gain) || std::ranges::count(formula.extents, 0) > 0)
    return true;
  LogSize size =
      estimate_sizes(schedule_in_pairs(formula, evaluation.order), formula.extents, evaluation, sizes).back();
  size.root_mean_square += std::log(gain);
  // The range of float16 is too short to ask that no element is subnormal.
  constexpr double kRoomForMostElements = 4;
  const Range range = range_of(evaluation.dtype);
  return size.typical() > std::log(range.smallest) + kRoomForMostElements &&
         size.high() < std::log(range.largest);
}

bool stays_in_range(const Formula& formula, const Evaluation& evaluation, const std::vector<double>& sizes,
                    int threads) {
  if (std::ranges::count(formula.extents, 0) > 0) return true;
  const Precision precision = precision_of(evaluation.dtype);
  const double floor = std::log(precision.smallest);
  const double ceiling = std::log(precision.largest);
  const Schedule schedule = schedule_in_pairs(formula, evaluation.order);
  const std::vector<LogSize> estimates = estimate_sizes(schedule, formula.extents, evaluation, sizes);
  constexpr double kRoomForSmallElements = 7;
  const auto all = [&](const auto& holds) { return std::ranges::all_of(estimates, holds); };
  if (all([&](LogSize size) { return size.low() > floor + kRoomForSmallElements && size.high() < ceiling; }))
    return true;
  if (!all([&](LogSize size) { return size.high() > floor && size.low() < ceiling; })) return false;

  constexpr double kMostWork = 1e9;
  constexpr double kMostElementsHeld = 1 << 25;
  const Slice tile = Slice::whole(tile_extents(schedule, formula.extents));
  if (const Cost cost = cost_of(schedule, tile.extents);
      cost.work > kMostWork || cost.largest_result > kMostElementsHeld) {
    return all([&](LogSize size) { return size.typical() > floor && size.root_mean_square + 3 < ceiling; });
  }
  bool has_stayed = true;
  evaluate(schedule, tile.extents, inputs_in(tile, formula, evaluation), threads, [&](const Step& step) {
    if (!has_stayed) return Tensor{};
    Tensor result = values_of(step);
    has_stayed = is_in_range(result, precision);
    return result;
  });
  return has_stayed;
}

}  // namespace mlc::reference
