#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "loops/ir/expr.h"

namespace mlc::stur::brute_force {

/// What an element should be, and how far rounding may move it.
struct Value {
  enum class State : uint8_t { StructuralZero, Known, Unspecified };

  double number = 0;
  /// Its rounding error is about this times the precision of the type. It is 0 for an input.
  double scale = 0;
  State state = State::StructuralZero;

  static Value exactly(double number) { return {number, 0, State::Known}; }
  static Value unspecified() { return {.state = State::Unspecified}; }

  /// A structural zero wins even over NaN.
  Value operator*(const Value& other) const {
    if (state == State::Unspecified || other.state == State::Unspecified) return unspecified();
    if (state == State::StructuralZero || other.state == State::StructuralZero) return {};
    // The product of the errors is all that is left where both numbers have cancelled to zero.
    constexpr double kCoarsestPrecision = 1e-5;
    return {number * other.number,
            scale * std::abs(other.number) + other.scale * std::abs(number) +
                kCoarsestPrecision * scale * other.scale,
            State::Known};
  }
};

/// `tolerance` times its scale is the doubt in a value. One that may be zero has no inverse, root or
/// logarithm that could be compared.
Value inverse_of(const Value& value, double tolerance);
Value apply_function(ir::Op function, const Value& argument, double tolerance);

class Total {
 public:
  void add(const Value& term) {
    state_ = std::max(state_, term.state);
    sum_ += term.number;
    magnitudes_ += std::abs(term.number);
    squared_scales_ += term.scale * term.scale;
    terms_ += term.state == Value::State::Known ? 1 : 0;
  }

  Value value() const;

 private:
  double sum_ = 0;
  double magnitudes_ = 0;
  double squared_scales_ = 0;
  uint32_t terms_ = 0;
  Value::State state_ = Value::State::StructuralZero;
};

}  // namespace mlc::stur::brute_force
