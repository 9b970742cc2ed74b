#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "reference/schedule.h"
#include "reference/view.h"

namespace mlc::reference {

/// Some evenly spaced values of each of the output's variables.
struct Slice {
  struct Spacing {
    int64_t first = 0;
    int64_t step = 1;
  };
  std::map<Variable, Spacing> spacings;

  View of(View whole) const;
};

/// The part of the output to check: slices of one shape, or a single one that is the whole.
struct Sample {
  std::vector<int64_t> extents;  ///< Of each variable within a slice.
  Schedule schedule;
  std::vector<Slice> slices;
};

/// Throws Failure if even one element is out of reach.
Sample choose_sample(const Formula& formula, uint64_t seed, double work_budget);

}  // namespace mlc::reference
