#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "einsum/options.h"
#include "support/random.h"
#include "support/shape.h"

namespace mlc {

/// A valid expression with the shapes of its inputs.
struct RandomExpression {
  std::string text;
  std::vector<Shape> shapes;

  /// For a failing test's message.
  std::string describe() const;
};

struct RandomBounds {
  int64_t max_extent = 5;
  int max_operands = 5;
  /// On the product of all extents, and so on the size and the work of any step.
  int64_t max_volume = 1 << 20;
};

// Both kinds have shared labels, labels summed from one operand, diagonals, broadcasts, scalars, and extents
// 0 and 1.

/// Also has operations of one to three operands, and labels that come back after being summed.
RandomExpression random_tree(uint64_t seed, const RandomBounds& bounds = {});

/// Also has ellipses and implicit outputs.
RandomExpression random_numpy_form(uint64_t seed, const RandomBounds& bounds = {});

/// Of any types that the result allows; some are conjugated, and some constant.
std::vector<InputForm> random_forms(size_t inputs, DType result, Random& random);

}  // namespace mlc
