#include "reference/factors.h"

#include <cmath>

#include "support/failure.h"

namespace mlc::reference {
namespace {

Complex rounded_for(DType result, Factor factor) {
  const Complex value = factor.value();
  if (facts_of(sum_type_of(result)).part != DType::Float32) return value;
  return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
}

}  // namespace

Factors::Factors(const Evaluation& evaluation)
    : alpha(rounded_for(evaluation.dtype, evaluation.touches.alpha)),
      beta(rounded_for(evaluation.dtype, evaluation.touches.beta)) {}

Wrapping wrapping_factor(Factor factor) {
  const double value = factor.value().real();
  ensure(std::isfinite(value) && factor.value() == std::trunc(value), "the factors of integers are whole");
  const auto size = static_cast<Wrapping>(std::fmod(std::abs(value), 0x1p64));
  return value < 0 ? -size : size;
}

}  // namespace mlc::reference
