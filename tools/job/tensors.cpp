#include "job/tensors.h"

#include <cstring>

#include "reference/random_fill.h"
#include "reference/random_inputs.h"
#include "support/arithmetic.h"

namespace mlc::cli {
namespace {

int64_t bytes_for_input(const Job& job, size_t input) {
  const Operand& operand = job.operands[input];
  if (!operand.file) return Buffer::footprint(job.input_bytes(input));
  return job.spec.emits() ? bytes_to_load_in_c_order(*operand.file, operand.dtype, job.shapes[input])
                          : bytes_to_load(*operand.file, operand.dtype);
}

/// A random input is only allocated.
Array load_input(const Job& job, size_t input) {
  const Operand& operand = job.operands[input];
  if (!operand.file) {
    const auto buffer = std::make_shared<Buffer>(job.input_bytes(input));
    return {buffer->data(), buffer};
  }
  return job.spec.emits() ? load_array_in_c_order(*operand.file, operand.dtype, job.shapes[input])
                          : load_array(*operand.file, operand.dtype);
}

/// Only a job that is random throughout can be scaled to stay in range.
void fill_random_inputs(const Job& job, const Plan& plan, const Tensors& tensors) {
  std::vector<void*> addresses;
  for (const Array& input : tensors.inputs) addresses.push_back(const_cast<void*>(input.data));
  if (!job.has_files()) {
    draw_inputs(job.expression, evaluation_of(job, plan, tensors), addresses, {job.spec.seed, job.threads});
    return;
  }
  for (size_t input = 0; input < addresses.size(); ++input) {
    if (job.operands[input].file) continue;
    fill_uniform(addresses[input], element_count(job.shapes[input]), job.operands[input].dtype,
                 seed_of_input(job.spec.seed, input));
  }
}

}  // namespace

void Tensors::reset_output() const {
  if (init) {
    std::memcpy(output.data(), init->data, output.size());
  } else {
    std::memset(output.data(), 0, output.size());
  }
}

int64_t tensor_bytes(const Job& job) {
  int64_t bytes = Buffer::footprint(job.output_bytes());
  for (size_t input = 0; input < job.operands.size(); ++input)
    bytes = checked_add(bytes, bytes_for_input(job, input));
  if (!job.init) return bytes;
  return checked_add(bytes, bytes_to_load_in_c_order(*job.init, job.dtype, job.output_shape));
}

Tensors load_tensors(const Job& job, const Plan& plan) {
  Tensors tensors{.output = Buffer(job.output_bytes())};
  for (size_t input = 0; input < job.operands.size(); ++input)
    tensors.inputs.push_back(load_input(job, input));
  fill_random_inputs(job, plan, tensors);
  if (job.init) tensors.init = load_array_in_c_order(*job.init, job.dtype, job.output_shape);
  tensors.reset_output();
  return tensors;
}

Evaluation evaluation_of(const Job& job, const Plan& plan, const Tensors& tensors) {
  Evaluation evaluation{.dtype = job.dtype,
                        .touches = job.spec.touches(),
                        .prior_output = tensors.init ? tensors.init->data : nullptr,
                        .output = {tensors.output.data(), job.output_shape},
                        .order = input_pairs_of(plan.tree),
                        .slices_per_sum = plan.most_slices_per_sum(),
                        .is_random = !job.has_files()};
  for (size_t input = 0; input < job.shapes.size(); ++input) {
    const InputForm form = job.input_form(input);
    evaluation.inputs.push_back(
        {tensors.inputs[input].data, job.shapes[input], form.strides, form.dtype, form.is_conjugated});
  }
  return evaluation;
}

}  // namespace mlc::cli
