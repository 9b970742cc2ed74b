#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "loops/ir/expr.h"

namespace mlc::stur::brute_force {

/// What an element should be, and how far rounding may move it.
struct Value {
  /// Lost is the inverse, root or logarithm of a sum that cancels; other data may give it a value.
  /// Unspecified is the inverse of a structural zero. Both spread to all that they enter.
  enum class State : uint8_t { StructuralZero, Known, Lost, Unspecified };

  double number = 0;
  /// Its usual rounding error is at most this times the precision of the type. It is 0 for an input.
  double scale = 0;
  State state = State::StructuralZero;

  static Value exactly(double number) { return {number, 0, State::Known}; }

  bool has_number() const { return state <= State::Known; }

  Value operator+(const Value& other) const {
    return {number + other.number, scale + other.scale, std::max(state, other.state)};
  }

  /// A structural zero wins even over NaN.
  Value operator*(const Value& other) const {
    if (!has_number() || !other.has_number()) return {.state = std::max(state, other.state)};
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
/// For Min or Max.
Value extreme_of(ir::Op function, const Value& left, const Value& right, double tolerance);

/// Whether the function, at this argument, hardly tells what its argument was. Absent if it always does.
std::optional<bool> is_saturated(ir::Op function, double argument);

/// A sum in the making.
struct Total {
  double sum = 0;
  double magnitudes = 0;
  double squared_scales = 0;
  float terms = 0;  ///< Those that are no structural zeros.
  Value::State state = Value::State::StructuralZero;

  void add(const Total& more) {
    sum += more.sum;
    magnitudes += more.magnitudes;
    squared_scales += more.squared_scales;
    terms += more.terms;
    state = std::max(state, more.state);
  }

  void add(const Value& term) {
    add(Total{term.number, std::abs(term.number), term.scale * term.scale,
              term.state == Value::State::Known ? 1.0F : 0.0F, term.state});
  }

  Value value() const;
};

}  // namespace mlc::stur::brute_force
