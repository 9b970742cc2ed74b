#include "job/tensors.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "reference/random_inputs.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// How many products an operation adds into each element of its result.
double terms_in_each_sum(const Tree& tree, const Tree::Node& node) {
  std::set<Label> summed;
  for (const int operand : node.operands)
    summed.insert(tree.nodes[operand].labels.begin(), tree.nodes[operand].labels.end());
  for (const Label label : node.labels) summed.erase(label);
  double terms = 1;
  for (const Label label : summed) terms *= static_cast<double>(tree.extent(label));
  return terms;
}

/// A bound on the magnitude of a result of integer inputs.
double largest_possible_result(const Tree& tree, const std::vector<Array>& inputs) {
  std::vector<double> bounds;
  for (const Tree::Node& node : tree.nodes) {
    double bound =
        node.is_leaf() ? inputs[node.input].notes.largest_magnitude : terms_in_each_sum(tree, node);
    for (const int operand : node.operands) bound *= bounds[operand];
    bounds.push_back(bound);
  }
  return bounds.back();
}

bool has_only_integer_inputs(const Job& job) {
  return !job.files.empty() && std::ranges::all_of(job.files, [](const ArrayFile& file) {
    return file.header.element.is_integer();
  });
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
  const int64_t output_bytes = Buffer::footprint(job.bytes_of(job.output_shape));
  int64_t bytes = output_bytes;
  for (size_t input = 0; input < job.shapes.size(); ++input) {
    bytes = checked_add(bytes, job.files.empty() ? Buffer::footprint(job.bytes_of(job.shapes[input]))
                                                 : bytes_to_load(job.files[input], job.dtype));
    if (job.spec.emits() && !job.files.empty() && job.files[input].header.fortran_order)
      bytes = checked_add(bytes, Buffer::footprint(job.bytes_of(job.shapes[input])));
  }
  if (!job.init) return bytes;
  if (job.init->header.fortran_order) bytes = checked_add(bytes, output_bytes);
  return checked_add(bytes, bytes_to_load(*job.init, job.dtype));
}

Tensors load_tensors(const Job& job, const Plan& plan) {
  Tensors tensors{.output = Buffer(job.bytes_of(job.output_shape))};
  const auto load = job.spec.emits() ? load_array_in_c_order : load_array;
  for (const ArrayFile& file : job.files) tensors.inputs.push_back(load(file, job.dtype));
  if (job.files.empty()) {
    std::vector<void*> addresses;
    for (const Shape& shape : job.shapes) {
      const auto buffer = std::make_shared<Buffer>(job.bytes_of(shape));
      addresses.push_back(buffer->data());
      tensors.inputs.push_back({buffer->data(), buffer});
    }
    draw_inputs(job.expression, evaluation_of(job, plan, tensors), addresses, {job.spec.seed, job.threads});
  }
  if (job.init) tensors.init = load_array_in_c_order(*job.init, job.dtype);
  tensors.reset_output();
  return tensors;
}

Evaluation evaluation_of(const Job& job, const Plan& plan, const Tensors& tensors) {
  Evaluation evaluation{.dtype = job.dtype,
                        .touches = job.spec.touches,
                        .prior_output = tensors.init ? tensors.init->data : nullptr,
                        .output = {tensors.output.data(), job.output_shape},
                        .order = input_pairs_of(plan.tree),
                        .slices_per_sum = plan.most_slices_per_sum(),
                        .is_random = job.files.empty()};
  for (size_t input = 0; input < job.shapes.size(); ++input) {
    evaluation.inputs.push_back({tensors.inputs[input].data, job.shapes[input], job.input_strides(input)});
  }
  return evaluation;
}

void warn_if_rounded(const ArrayFile& file, const Array& array, DType dtype,
                     std::vector<std::string>& warnings) {
  if (!array.notes.rounded) return;
  warnings.push_back(concat("'", file.name, "' has values that are inexact in ", name_of(dtype)));
}

std::vector<std::string> conversion_warnings(const Job& job, const Tensors& tensors) {
  std::vector<std::string> warnings;
  for (size_t input = 0; input < job.files.size(); ++input)
    warn_if_rounded(job.files[input], tensors.inputs[input], job.dtype, warnings);
  if (job.init && tensors.init) warn_if_rounded(*job.init, *tensors.init, job.dtype, warnings);

  if (warnings.empty() && has_only_integer_inputs(job) &&
      largest_possible_result(job.tree, tensors.inputs) > exact_integer_limit(job.dtype)) {
    warnings.push_back(concat("the result could be inexact: the integer inputs are computed in ",
                              name_of(job.dtype), ", and their sums may exceed 2^",
                              facts_of(job.dtype).digits));
  }
  return warnings;
}

}  // namespace mlc::cli
