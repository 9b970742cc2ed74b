// From the public types to the engine's. All of these throw for what they cannot convert.

#pragma once

#include <MachineLearningCompiler/UnaryType.h>

#include <cstdint>
#include <span>
#include <vector>

#include "einsum/tree.h"
#include "support/expression.h"
#include "support/touch.h"

namespace mlc {

Touch to_touch(UnaryType type);

Shape to_shape(std::span<const uint64_t> dim_sizes);

/// As bind_shapes, and checks the output's shape too.
Tree bind_operands(const Expression& expression, const std::vector<Shape>& inputs, const Shape& output);

}  // namespace mlc
