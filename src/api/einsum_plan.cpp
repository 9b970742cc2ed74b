#include <MachineLearningCompiler/EinsumPlan.h>

#include <optional>

#include "api/arguments.h"
#include "api/errors.h"
#include "api/plan_settings.h"
#include "einsum/describe.h"
#include "einsum/expression.h"
#include "runtime/compiled_einsum.h"
#include "runtime/small_array.h"
#include "runtime/tuning.h"
#include "support/dtype_dispatch.h"

namespace mlc {

struct detail::PlanState {
  /// Missing if there is an error.
  std::optional<CompiledEinsum> einsum;
  Error error;
  /// The data of the views.
  std::vector<const void*> inputs;
  void* output = nullptr;
};

namespace {

using detail::PlanState;

template <typename T>
void compile_views(std::string_view expression, const std::vector<View<const T>>& inputs,
                   const View<T>& output, const detail::PlanSettings& settings, PlanState& state) {
  CompileOptions options = settings.compile_options(kDTypeOf<T>);
  std::vector<Shape> shapes;
  for (const View<const T>& input : inputs) {
    state.inputs.push_back(input.data);
    shapes.push_back(input.shape);
    options.inputs.push_back({input.strides});
  }
  state.output = output.data;
  options.output_strides = output.strides;
  Tree tree = bind_operands(parse_expression(expression), shapes, output.shape);
  if (settings.tune_seconds > 0) tune(tree, options, settings.tune_seconds);
  state.einsum.emplace(std::move(tree), std::move(options));
}

const CompiledEinsum* einsum_of(const std::shared_ptr<const PlanState>& state) {
  return state && state->einsum ? &*state->einsum : nullptr;
}

template <typename Pointers>
void execute_on_pointers(const CompiledEinsum& einsum, const Pointers& inputs, void* output) {
  const SmallArray<const void*> addresses(inputs.size(),
                                          [&](size_t number) { return inputs.begin()[number]; });
  einsum.execute(addresses.items(), output);
}

}  // namespace

template <typename T>
EinsumPlan<T>::EinsumPlan(std::string_view expression, const std::vector<View<const T>>& inputs,
                          const View<T>& output, const PlanOptions& options) {
  // With no memory even for its state, the plan stays empty.
  guarded([&] {
    const auto state = std::make_shared<PlanState>();
    state->error = guarded(
        [&] { compile_views(expression, inputs, output, detail::PlanSettings::of(options), *state); });
    state_ = state;
  });
}

template <typename T>
Error EinsumPlan<T>::error() const {
  return state_ ? state_->error : Error{ErrorType::InvalidArgument, "the plan is empty"};
}

template <typename T>
Error EinsumPlan<T>::execute() const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? guarded([&] { einsum->execute(state_->inputs, state_->output); }) : error();
}

template <typename T>
Error EinsumPlan<T>::execute(std::initializer_list<const T*> inputs, T* output) const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? guarded([&] { execute_on_pointers(*einsum, inputs, output); }) : error();
}

template <typename T>
Error EinsumPlan<T>::execute(const std::vector<const T*>& inputs, T* output) const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? guarded([&] { execute_on_pointers(*einsum, inputs, output); }) : error();
}

template <typename T>
double EinsumPlan<T>::flops() const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? einsum->plan().flops() : 0;
}

template <typename T>
size_t EinsumPlan<T>::workspace_bytes() const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? einsum->workspace_bytes() : 0;
}

template <typename T>
std::vector<std::vector<int>> EinsumPlan<T>::path() const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? einsum->path() : PathSteps();
}

template <typename T>
std::string EinsumPlan<T>::schedule() const {
  const CompiledEinsum* einsum = einsum_of(state_);
  return einsum ? schedule_of(einsum->plan()) : "";
}

template class EinsumPlan<float>;
template class EinsumPlan<double>;
template class EinsumPlan<std::complex<float>>;
template class EinsumPlan<std::complex<double>>;

}  // namespace mlc
