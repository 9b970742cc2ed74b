#include "binding/contraction.h"

#include <algorithm>

#include "binding/threads.h"
#include "einsum/bind.h"
#include "einsum/expression.h"
#include "runtime/operands.h"
#include "runtime/small_array.h"
#include "runtime/tuning.h"

namespace mlc::python {
namespace {

CompileOptions options_of(const Signature& signature, const Steering& steering) {
  CompileOptions options{
      .dtype = signature.output.dtype,
      .threads = steering.threads,
      .touches = {.first = Touch::None, .alpha = Factor(steering.alpha), .beta = Factor(steering.beta)},
      .path = to_path(steering.path),
      .schedule = steering.schedule,
      .drafting = steering.drafting,
      .memory_limit = steering.memory_limit,
      .output_strides = signature.output.strides};
  for (const Form& input : signature.inputs) options.inputs.push_back({input.strides, input.dtype});
  for (const int number : steering.conjugated) options.inputs.at(number).is_conjugated = true;
  for (const int number : steering.constant) options.inputs.at(number).is_constant = true;
  return options;
}

SmallArray<const void*> addresses_of(std::span<const Array> operands) {
  return {operands.size(), [&](size_t number) { return operands[number].data; }};
}

}  // namespace

Signature bind_forms(std::string_view expression, std::vector<Form> inputs, DType dtype,
                     const std::optional<Form>& output, Order order) {
  std::vector<Shape> shapes;
  for (const Form& input : inputs) shapes.push_back(input.shape);
  const Expression parsed = parse_expression(expression);
  if (output) return {bind_operands(parsed, shapes, output->shape), std::move(inputs), *output, true};
  Tree tree = bind_shapes(parsed, shapes, /*strict=*/false);
  Form result{dtype, tree.shape_of(tree.root().labels), result_strides(tree, inputs, order)};
  return {std::move(tree), std::move(inputs), std::move(result)};
}

Contraction::Contraction(Signature signature, const Steering& steering) {
  CompileOptions options = options_of(signature, steering);
  run_without_gil([&] {
    if (steering.tune_seconds > 0) tune(signature.tree, options, steering.tune_seconds);
    einsum_ = std::make_unique<CompiledEinsum>(std::move(signature.tree), std::move(options));
  });
  inputs_ = std::move(signature.inputs);
  output_ = std::move(signature.output);
  needs_out_ = signature.is_output_given;
  estimated_seconds_ = einsum_->plan().estimated_seconds();
}

bool Contraction::takes(std::span<const Array> operands, const Array& out) const {
  const auto describes = [](const Form& form, const Array& array) {
    return array.object != nullptr && form.describes(array);
  };
  return std::ranges::equal(inputs_, operands, describes) && (out.object != nullptr || !needs_out_) &&
         (out.object == nullptr || (out.is_writable && output_.describes(out)));
}

nb::object Contraction::run(std::span<const Array> operands, const Array& out) const {
  nb::object result = out.object != nullptr ? nb::borrow(out.object) : new_array(output_);
  void* const output = data_of(result);
  const SmallArray<const void*> inputs = addresses_of(operands);
  run_job(estimated_seconds_, [&] { einsum_->execute(inputs.items(), output); });
  return result;
}

void Contraction::prepare(std::span<const Array> operands) const {
  const SmallArray<const void*> inputs = addresses_of(operands);
  run_without_gil([&] { einsum_->prepare(inputs.items()); });
}

}  // namespace mlc::python
