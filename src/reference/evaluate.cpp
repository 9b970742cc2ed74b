#include "reference/evaluate.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace mlc::reference {
namespace {

Tensor zeros_for(const Contraction& contraction, DType dtype) {
  Numbers storage(contraction.result_size() * part_count(dtype));
  return {{storage.data(), dtype, contraction.result_layout()}, std::move(storage)};
}

}  // namespace

Numbers::Numbers(int64_t count) : buffer_(checked_multiply(count, sizeof(double))) {
  std::fill_n(buffer_.data(), buffer_.size(), std::byte{0});
}

Tensor values_of(const Step& step) {
  using enum Plane::Reading;
  const bool complex_left = is_complex(step.left.view.dtype);
  const bool complex_right = is_complex(step.right.view.dtype);
  const int parts = complex_left || complex_right ? 2 : 1;
  Tensor result = zeros_for(step.contraction, parts == 2 ? DType::Complex128 : DType::Float64);
  const auto add = [&](double sign, Plane::Reading left, Plane::Reading right, int part) {
    step.contraction.add(sign, step.left.plane(left), step.right.plane(right), result.storage.data() + part,
                         parts);
  };
  const double left_sign = step.left.view.is_conjugated ? -1 : 1;
  const double right_sign = step.right.view.is_conjugated ? -1 : 1;
  add(1, Real, Real, 0);
  if (complex_left) add(left_sign, Imaginary, Real, 1);
  if (complex_right) add(right_sign, Real, Imaginary, 1);
  if (complex_left && complex_right) add(-left_sign * right_sign, Imaginary, Imaginary, 0);
  return result;
}

Tensor magnitudes_of(const Step& step) {
  Tensor result = zeros_for(step.contraction, DType::Float64);
  step.contraction.add(1, step.left.plane(Plane::Reading::Magnitude),
                       step.right.plane(Plane::Reading::Magnitude), result.storage.data());
  return result;
}

Tensor wrapping_values_of(const Step& step) {
  Tensor result = zeros_for(step.contraction, DType::Int64);
  step.contraction.add_wrapping(step.left.plane(Plane::Reading::Real), step.right.plane(Plane::Reading::Real),
                                result.storage.integers());
  return result;
}

Tensor evaluate(const Schedule& schedule, const Extents& extents, std::vector<Tensor> inputs, int threads,
                const std::function<Tensor(const Step&)>& result_of) {
  static constexpr int32_t kOne = 1;  // Either arithmetic can read an integer.
  std::vector<Tensor> tensors;
  auto input = inputs.begin();
  for (const auto& [operands, variables] : schedule) {
    if (operands.empty()) {
      tensors.push_back(std::move(*input++));
      continue;
    }
    Tensor left = std::move(tensors[operands[0]]);
    Tensor right = operands.size() == 2 ? std::move(tensors[operands[1]]) : Tensor{{&kOne, DType::Int32}};
    const Contraction contraction(left.view.layout, right.view.layout, variables, extents, threads);
    tensors.push_back(result_of({contraction, left, right, tensors.size() + 1 == schedule.size()}));
  }
  return std::move(tensors.back());
}

std::vector<Tensor> inputs_in(const Slice& slice, const Formula& formula, const Evaluation& evaluation) {
  std::vector<Tensor> inputs;
  for (size_t input = 0; input < evaluation.inputs.size(); ++input) {
    const TensorView& given = evaluation.inputs[input];
    inputs.push_back({slice.of(given.data, evaluation.input_type(input), formula.input_layouts[input])});
    inputs.back().view.is_conjugated = given.is_conjugated;
  }
  return inputs;
}

}  // namespace mlc::reference
