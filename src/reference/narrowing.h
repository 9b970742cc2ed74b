#pragma once

// The one rounding that takes a float32 result to float16 or bfloat16. A wider tolerance would let a second
// rounding pass, or one the wrong way. So the judge undoes it instead: a stored number stands for an
// interval, and its error is the distance from there to the right value.

#include "reference/precision.h"

namespace mlc::reference {

class Narrowing {
 public:
  explicit Narrowing(DType dtype);

  /// Of the numbers that round to `stored`, the nearest to `target`. It is `stored` itself if that is NaN, or
  /// if the target is not finite.
  double nearest_source(double stored, double target) const;
  /// From a finite number to the next one away from zero.
  double spacing_at(double stored) const;
  bool has_all_digits(double stored) const;

 private:
  Range range_;
  double spacing_at_one_;
};

}  // namespace mlc::reference
