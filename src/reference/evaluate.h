#pragma once

#include <cstdint>
#include <vector>

#include "reference/schedule.h"
#include "reference/view.h"

namespace mlc::reference {

/// A sum of products, with two measures of its terms that say how much rounding it may suffer.
struct Sum {
  Complex value;
  double magnitudes = 0;  ///< The sum of the terms' absolute values.
  double squares = 0;     ///< The sum of their squares.
};

/// The elements of the schedule's result, its last variable fastest.
std::vector<Sum> evaluate(const Schedule& schedule, const std::vector<int64_t>& extents,
                          const std::vector<View>& inputs);

}  // namespace mlc::reference
