#include <MachineLearningCompiler/Tensor.h>

#include <algorithm>
#include <new>
#include <optional>

#include "api/arguments.h"
#include "api/dense.h"
#include "api/errors.h"
#include "einsum/expression.h"
#include "exec/team.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {
namespace {

void check_compiled_shape(const Shape& compiled, const OperandView& given, size_t number) {
  const auto same = [](int64_t one, uint64_t other) { return static_cast<uint64_t>(one) == other; };
  if (std::ranges::equal(compiled, given.sizes, same)) return;
  throw Failure(Cause::WrongShape, concat(name_of_operand(number), " has shape ", format_sizes(given.sizes),
                                          ", but the einsum was compiled for ", format_shape(compiled)));
}

}  // namespace

// A nested class would otherwise be exported with the one around it.
class __attribute__((visibility("hidden"))) TensorOperation::State {
 public:
  State(const std::vector<std::vector<uint64_t>>& input_shapes, const std::vector<uint64_t>& output_shape,
        std::string_view expression) {
    setup_error_ = guarded([&] {
      for (const std::vector<uint64_t>& sizes : input_shapes) input_shapes_.push_back(to_shape(sizes));
      output_shape_ = to_shape(output_shape);
      einsum_.emplace(bind_operands(parse_expression(expression), input_shapes_, output_shape_),
                      CompileOptions{.threads = default_thread_count()});
    });
  }

  const Error& setup_error() const { return setup_error_; }

  template <typename Tensors>
  Error execute(const Tensors& inputs, Tensor& output) const {
    if (!einsum_) return setup_error_;
    return guarded([&] { run(to_dense_inputs(inputs).items(), to_dense(output, kTheOutput)); });
  }

 private:
  void run(std::span<const OperandView> inputs, const OperandView& output) const {
    check_compiled_input_count(input_shapes_.size(), inputs.size());
    for (size_t number = 0; number < inputs.size(); ++number)
      check_compiled_shape(input_shapes_[number], inputs[number], number);
    check_compiled_shape(output_shape_, output, kTheOutput);
    execute_on(*einsum_, inputs, output);
  }

  std::vector<Shape> input_shapes_;
  Shape output_shape_;
  std::optional<CompiledEinsum> einsum_;
  Error setup_error_;
};

TensorOperation* einsum_operation(const std::vector<std::vector<uint64_t>>& input_shapes,
                                  const std::vector<uint64_t>& output_shape, std::string_view expression) {
  try {
    return new TensorOperation(
        std::make_unique<TensorOperation::State>(input_shapes, output_shape, expression));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

TensorOperation::TensorOperation(std::unique_ptr<const State> state) : state_(std::move(state)) {}

TensorOperation::~TensorOperation() = default;

Error TensorOperation::getSetupError() const { return state_->setup_error(); }

Error TensorOperation::execute(const std::vector<std::reference_wrapper<const Tensor>>& inputs,
                               Tensor& output) const {
  return state_->execute(inputs, output);
}

Error TensorOperation::execute(const std::vector<const Tensor*>& inputs, Tensor& output) const {
  return state_->execute(inputs, output);
}

Error TensorOperation::execute(std::initializer_list<std::reference_wrapper<const Tensor>> inputs,
                               Tensor& output) const {
  return state_->execute(inputs, output);
}

Error TensorOperation::execute(std::initializer_list<const Tensor*> inputs, Tensor& output) const {
  return state_->execute(inputs, output);
}

}  // namespace mlc
