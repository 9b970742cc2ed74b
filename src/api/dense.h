#pragma once

#include <MachineLearningCompiler/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/operands.h"
#include "runtime/small_array.h"

namespace mlc {

/// Stands for the output where an input has its number.
constexpr size_t kTheOutput = SIZE_MAX;

/// "operand 2", "the output".
std::string name_of_operand(size_t number);

/// "4x5x6", or "()" for a scalar.
std::string format_sizes(std::span<const uint64_t> sizes);

/// Nothing if they are too many to address.
std::optional<uint64_t> count_elements(std::span<const uint64_t> sizes);

/// Throws if there is no tensor, or if it is not row-major.
OperandView to_dense(const Tensor* tensor, size_t number);
inline OperandView to_dense(const Tensor& tensor, size_t number) { return to_dense(&tensor, number); }

/// From a list of references or pointers.
template <typename Tensors>
SmallArray<OperandView> to_dense_inputs(const Tensors& inputs) {
  return {inputs.size(), [&](size_t number) { return to_dense(inputs.begin()[number], number); }};
}

}  // namespace mlc
