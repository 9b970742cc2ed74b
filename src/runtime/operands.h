#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "einsum/tree.h"
#include "runtime/compiled_einsum.h"
#include "support/expression.h"

namespace mlc {

/// A tensor of any element type, as one call sees it. It owns nothing.
struct OperandView {
  void* data;
  std::span<const uint64_t> sizes;
  /// In elements; empty for row-major.
  std::span<const int64_t> strides;
};

/// Throws Failure for a size that is too large.
Shape to_shape(std::span<const uint64_t> sizes);

/// As bind_shapes, and checks the output's shape too.
Tree bind_operands(const Expression& expression, const std::vector<Shape>& inputs, const Shape& output);

void execute_on(const CompiledEinsum& einsum, std::span<const OperandView> inputs, const OperandView& output);

}  // namespace mlc
