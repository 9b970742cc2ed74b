#include "einsum/search/cost.h"

#include <algorithm>

namespace mlc {
namespace {

constexpr double kSecondsPerMultiplyAdd = 2 / 300e9;
constexpr double kSecondsPerCachedElement = 4 / 100e9;
constexpr double kSecondsPerElement = 4 / 20e9;
constexpr double kCachedElements = (1 << 20) / 4.0;
/// A step whose longest loop has this extent runs at half the peak.
constexpr double kHalfSpeedExtent = 16;
/// Arithmetic and traffic overlap, but for this part of the lesser.
constexpr double kUnhiddenShare = 0.25;

double traffic_seconds(double elements) {
  const double cached = std::min(elements, kCachedElements);
  return cached * kSecondsPerCachedElement + (elements - cached) * kSecondsPerElement;
}

double arithmetic_seconds(const StepSizes& sizes) {
  const double multiply_adds = sizes.result * sizes.summed;
  const double m = multiply_adds / sizes.right;
  const double n = multiply_adds / sizes.left;
  const double longest_loop = std::max({m, n, sizes.summed, sizes.result / (m * n)});
  return multiply_adds * kSecondsPerMultiplyAdd * (1 + kHalfSpeedExtent / longest_loop);
}

}  // namespace

double step_seconds(const StepSizes& sizes) {
  const double arithmetic = arithmetic_seconds(sizes);
  const double traffic =
      traffic_seconds(sizes.left) + traffic_seconds(sizes.right) + traffic_seconds(sizes.result);
  return std::max(arithmetic, traffic) + kUnhiddenShare * std::min(arithmetic, traffic);
}

OrderCost cost_of(const Network& network, const Order& order) {
  std::vector<Legs> tensors = network.operands;
  OrderCost cost;
  for (const auto& [left, right] : order) {
    Legs product;
    cost.seconds += step_seconds(network.multiply(tensors[left], tensors[right], product));
    cost.legs += static_cast<double>(product.size());
    tensors.push_back(std::move(product));
  }
  return cost;
}

}  // namespace mlc
