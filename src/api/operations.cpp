// The one-shot operations of Tensor.h. Each is an einsum.

#include <MachineLearningCompiler/Tensor.h>

#include <array>

#include "api/arguments.h"
#include "api/dense.h"
#include "api/errors.h"
#include "runtime/one_shot.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {
namespace {

template <typename Tensors>
Error run_einsum(const Tensors& inputs, Tensor& output, std::string_view expression) {
  return guarded(
      [&] { run_one_shot({expression, to_dense_inputs(inputs).items(), to_dense(output, kTheOutput)}); });
}

/// Unary operations see a tensor as a vector, so that its rank does not matter.
uint64_t flat_size(const OperandView& tensor) {
  if (const std::optional<uint64_t> count = count_elements(tensor.sizes)) return *count;
  throw_size_overflow();
}

Error run_copy(const Tensor& input, Tensor& output, Touch last_touch) {
  return guarded([&] {
    if (input.dim_sizes != output.dim_sizes) {
      throw Failure(Cause::WrongShape, concat("the input has shape ", format_sizes(input.dim_sizes),
                                              ", but the output has shape ", format_sizes(output.dim_sizes)));
    }
    const std::array size = {flat_size(to_dense(output, kTheOutput))};
    const std::array inputs = {OperandView{to_dense(input, 0).data, size}};
    run_one_shot({"i->i", inputs, {output.data, size}, {.last = last_touch}});
  });
}

void check_single_contraction(const Expression& expression) {
  const int inputs = expression.input_count();
  const auto operations = std::ssize(expression.terms) - inputs;
  if (inputs == 2 && operations == 1) return;
  throw Refusal(ErrorType::ExpectedSingleContraction,
                concat("a contraction is one operation on two inputs, but the expression has ", operations,
                       " on ", inputs, "; einsum takes any expression"));
}

void check_is_matrix(const OperandView& tensor, size_t number) {
  if (tensor.sizes.size() == 2) return;
  throw Refusal(ErrorType::TensorExpected2DTensor,
                concat("gemm takes matrices, but ", name_of_operand(number), " has shape ",
                       format_sizes(tensor.sizes)));
}

/// Stricter than an einsum, which would broadcast a k of 1.
void check_gemm_shapes(const OperandView& a, const OperandView& b, const OperandView& c) {
  check_is_matrix(a, 0);
  check_is_matrix(b, 1);
  check_is_matrix(c, kTheOutput);
  if (a.sizes[0] == b.sizes[1] && b.sizes[0] == c.sizes[0] && a.sizes[1] == c.sizes[1]) return;
  throw Failure(Cause::WrongShape,
                concat("gemm takes the shapes (k,m), (n,k) and (n,m), but was given ", format_sizes(a.sizes),
                       ", ", format_sizes(b.sizes), " and ", format_sizes(c.sizes)));
}

}  // namespace

Error unary_zero(Tensor& tensor) {
  return guarded([&] {
    // A sum of no terms.
    const std::array<uint64_t, 2> sizes = {flat_size(to_dense(tensor, kTheOutput)), 0};
    const std::array inputs = {OperandView{nullptr, sizes}};
    run_one_shot({"ik->i", inputs, {tensor.data, std::span(sizes).first(1)}});
  });
}

Error unary_identity(const Tensor& input, Tensor& output) { return run_copy(input, output, Touch::None); }

Error unary_relu(const Tensor& input, Tensor& output) { return run_copy(input, output, Touch::Relu); }

Error gemm(const Tensor& input0, const Tensor& input1, Tensor& output) {
  return guarded([&] {
    const std::array inputs = {to_dense(input0, 0), to_dense(input1, 1)};
    const OperandView sum = to_dense(output, kTheOutput);
    check_gemm_shapes(inputs[0], inputs[1], sum);
    run_one_shot({"km,nk->nm", inputs, sum, {.first = Touch::None}});
  });
}

Error contraction(const Tensor& input0, const Tensor& input1, Tensor& output, std::string_view expression) {
  return contraction(input0, input1, output, expression, UnaryType::Zero, UnaryType::None);
}

Error contraction(const Tensor& input0, const Tensor& input1, Tensor& output, std::string_view expression,
                  UnaryType first_touch, UnaryType last_touch) {
  return guarded([&] {
    const std::array inputs = {to_dense(input0, 0), to_dense(input1, 1)};
    run_one_shot({.expression = expression,
                  .inputs = inputs,
                  .output = to_dense(output, kTheOutput),
                  .touches = {to_touch(first_touch), to_touch(last_touch)},
                  .check_expression = check_single_contraction});
  });
}

Error einsum(const std::vector<std::reference_wrapper<const Tensor>>& inputs, Tensor& output,
             std::string_view expression) {
  return run_einsum(inputs, output, expression);
}

Error einsum(const std::vector<Tensor*>& inputs, Tensor& output, std::string_view expression) {
  return run_einsum(inputs, output, expression);
}

Error einsum(std::initializer_list<std::reference_wrapper<const Tensor>> inputs, Tensor& output,
             std::string_view expression) {
  return run_einsum(inputs, output, expression);
}

Error einsum(std::initializer_list<const Tensor*> inputs, Tensor& output, std::string_view expression) {
  return run_einsum(inputs, output, expression);
}

}  // namespace mlc
