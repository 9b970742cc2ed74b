#pragma once

#include <cstdint>
#include <vector>

#include "support/dtype.h"
#include "support/expression.h"
#include "support/shape.h"
#include "support/touch.h"

namespace mlc {

struct TensorView {
  const void* data = nullptr;
  Shape shape;
  Strides strides;
};

/// One evaluation of an einsum, to be judged.
struct Evaluation {
  DType dtype = DType::Float32;
  std::vector<TensorView> inputs;
  Touches touches;
  /// What the output held before, in the output's layout; null stands for zeros.
  const void* prior_output = nullptr;
  TensorView output;
};

struct CheckResult {
  bool passed = false;
  double max_error = 0;  ///< Relative to the size of the terms that were summed.
  bool sampled = false;
  int64_t checked_elements = 0;
};

/// In multiplications; about a second.
constexpr double kDefaultCheckBudget = 6e8;

/// Compares the output with a slow, obvious evaluation in double precision: all of it, or where that would
/// take long, slices chosen by `seed`. The shapes must fit the expression. Empty strides mean row-major.
/// Throws Failure if even one element is out of reach.
CheckResult check_against_reference(const Expression& expression, const Evaluation& evaluation, uint64_t seed,
                                    double work_budget = kDefaultCheckBudget);

}  // namespace mlc
