#include "api/dense.h"

#include <algorithm>

#include "api/errors.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {
namespace {

bool is_row_major(const Tensor& tensor) {
  if (tensor.strides.size() != tensor.dim_sizes.size()) return false;
  uint64_t stride = 1;
  for (size_t axis = tensor.strides.size(); axis-- > 0;) {
    if (tensor.strides[axis] != stride && tensor.dim_sizes[axis] != 1) return false;
    stride *= tensor.dim_sizes[axis];
  }
  return true;
}

}  // namespace

std::string name_of_operand(size_t number) {
  return number == kTheOutput ? "the output" : concat("operand ", number);
}

std::string format_sizes(std::span<const uint64_t> sizes) { return sizes.empty() ? "()" : join(sizes, "x"); }

std::optional<uint64_t> count_elements(std::span<const uint64_t> sizes) {
  if (std::ranges::count(sizes, 0) > 0) return 0;
  uint64_t count = 1;
  for (const uint64_t size : sizes) {
    if (__builtin_mul_overflow(count, size, &count) || count > kMaxSize) return std::nullopt;
  }
  return count;
}

OperandView to_dense(const Tensor* tensor, size_t number) {
  if (tensor == nullptr)
    throw Refusal(ErrorType::EinsumNullPtrAsInputTensor,
                  concat(name_of_operand(number), " is a null pointer"));
  if (is_row_major(*tensor)) return {tensor->data, tensor->dim_sizes};
  throw Refusal(
      ErrorType::InvalidArgument,
      concat(name_of_operand(number), " has shape ", format_sizes(tensor->dim_sizes), " and strides ",
             join(tensor->strides, ","), ", which are not row-major; EinsumPlan takes any strides"));
}

}  // namespace mlc
