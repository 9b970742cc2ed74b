#pragma once

#include "support/dtype.h"
#include "support/random.h"
#include "support/touch.h"

namespace mlc {

inline DType random_result_type(Random& random) { return kResultDTypes[random.below(kResultDTypes.size())]; }

/// Half of the time the result's type, and else any that it allows.
inline DType random_operand_type(DType result, Random& random) {
  DType other = kAllDTypes[random.below(kAllDTypes.size())];
  while (!can_widen(other, result)) other = kAllDTypes[random.below(kAllDTypes.size())];
  return random.chance(0.5) ? other : result;
}

/// Small whole numbers, which keep exact sums exact.
inline void add_random_factors(Touches& touches, DType result, Random& random) {
  for (Factor* factor : {&touches.alpha, &touches.beta}) {
    if (random.chance(0.2))
      *factor = Factor({random.below(5) - 2.0, is_complex(result) ? random.below(3) : 0.0});
  }
  if (touches.beta.value() == 0.0) touches.first = Touch::Zero;
}

}  // namespace mlc
