#include "reference/narrowing.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace mlc::reference {

Narrowing::Narrowing(DType dtype)
    : range_(range_of(dtype)), spacing_at_one_(std::ldexp(1.0, 1 - facts_of(dtype).digits)) {}

double Narrowing::nearest_source(double stored, double target) const {
  if (std::isnan(stored) || !std::isfinite(target)) return stored;
  const double sign = std::copysign(1.0, stored);
  const double size = std::abs(stored);
  if (std::isinf(size))
    return sign * std::max(sign * target, range_.largest + spacing_at(range_.largest) / 2);
  const double step_up = spacing_at(size);
  // Below a power of two, numbers lie twice as close.
  const double step_down = spacing_at(size - step_up / 2);
  return sign * std::clamp(sign * target, size - step_down / 2, size + step_up / 2);
}

double Narrowing::spacing_at(double stored) const {
  constexpr uint64_t kExponentBits = uint64_t{0x7ff} << 52;
  const auto power_of_two = std::bit_cast<double>(std::bit_cast<uint64_t>(stored) & kExponentBits);
  return std::max(power_of_two, range_.smallest) * spacing_at_one_;
}

bool Narrowing::has_all_digits(double stored) const {
  return std::abs(stored) >= range_.smallest && std::abs(stored) <= range_.largest;
}

}  // namespace mlc::reference
