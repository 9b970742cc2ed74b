#pragma once

// The check of an einsum, in the order of its stages:
//
//   formula.h    resolves the labels, in its own way
//   schedule.h   takes the operands in pairs
//   coverage.h   cuts the output into the slices to compare; projection.h finds them if it is large
//   judge.h      compares a slice, with the values and error estimates of evaluate.h and rounding.h
//   verdict.h    concludes, if need be after a run on the stand-in data of random_inputs.h

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "reference/verdict.h"
#include "support/dtype.h"
#include "support/expression.h"
#include "support/shape.h"
#include "support/touch.h"

namespace mlc {

struct TensorView {
  const void* data = nullptr;
  Shape shape;
  Strides strides;  ///< Empty for row-major.
  /// Only for an input. Empty for the type of the result.
  std::optional<DType> dtype;
  bool is_conjugated = false;

  Strides actual_strides() const { return strides.empty() ? row_major_strides(shape) : strides; }
};

/// An order of products. Each pair names its two factors by any one of the inputs that went into them.
using InputPairs = std::vector<std::pair<int, int>>;

/// One evaluation of an einsum, to be judged. The shapes fit the expression.
struct Evaluation {
  DType input_type(size_t input) const { return inputs[input].dtype.value_or(dtype); }
  /// If so, the output may have held anything.
  bool overwrites_output() const { return touches.first == Touch::Zero || touches.beta.value() == 0.0; }
  bool adds_to_prior_output() const { return prior_output != nullptr && !overwrites_output(); }

  /// Of the result. Products, sums and intermediates have its sum type.
  DType dtype = DType::Float32;
  std::vector<TensorView> inputs;
  Touches touches;
  /// What the output held before, in the output's type and layout; null stands for zeros.
  const void* prior_output = nullptr;
  TensorView output;
  /// The order that was taken, an operation at a time; empty if it is not known. The reference follows it,
  /// since rounding depends on it and a good one is hard to find. No order changes the right value.
  InputPairs order;
  /// The most slices of one sum that were added in sequence.
  int64_t slices_per_sum = 1;
  /// Whether the inputs come from random_inputs.h, and so cannot be ones whose roundings conspire.
  bool is_random = false;
};

struct CheckOptions {
  uint64_t seed = 0;
  int threads = 1;
  /// Up to this estimate of one core's nanoseconds for the values alone, all elements are compared.
  /// With 0, a sample is taken even if that is slower.
  double work_budget = 1e9;
};

/// Compares the output with a plain evaluation in double precision, or for integers an exact one. Throws
/// Failure if that is out of reach.
CheckResult check_against_reference(const Expression& expression, const Evaluation& evaluation,
                                    const CheckOptions& options = {});

/// The code that made an evaluation, to run on other tensors of the same layouts.
struct Rerun {
  std::function<void(std::span<const void* const> inputs, void* output)> execute;
  /// Throws Failure if this many more bytes cannot be had.
  std::function<void(int64_t bytes)> reserve = [](int64_t /*bytes*/) {};
};

/// The same, with stand-ins where the given data cannot tell. The tensors have no gaps.
CheckResult check_einsum(const Expression& expression, const Evaluation& evaluation, const Rerun& rerun,
                         const CheckOptions& options = {});

}  // namespace mlc
