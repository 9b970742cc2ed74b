#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binding/arrays.h"
#include "binding/layout.h"
#include "runtime/compiled_einsum.h"

namespace mlc::python {

/// What the user may choose, as the Python side has checked it.
struct Steering {
  std::vector<int> conjugated;
  std::vector<int> constant;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  int threads = 1;
  std::optional<int64_t> memory_limit;
  PathSteps path;
  std::string schedule;
  double tune_seconds = 0;
  Drafting drafting = Drafting::None;
};

/// With no steps, mlc searches.
inline Path to_path(const PathSteps& steps) {
  return {steps.empty() ? Path::Search::Auto : Path::Search::Given, steps};
}

/// An einsum without its data.
struct Signature {
  Tree tree;
  std::vector<Form> inputs;
  Form output;
  /// Otherwise its strides are ours, and leave no gaps.
  bool is_output_given = false;
};

/// For an output that the caller has, or else for a new one in this order. Throws Failure.
Signature bind_forms(std::string_view expression, std::vector<Form> inputs, DType dtype,
                     const std::optional<Form>& output, Order order);

/// An einsum that is compiled for NumPy arrays of one form each.
class Contraction {
 public:
  /// Throws Failure.
  Contraction(Signature signature, const Steering& steering);

  /// The `object` of `out` may be null, here and below.
  bool takes(std::span<const Array> operands, const Array& out) const;
  /// Gives `out`, or a new array.
  nb::object run(std::span<const Array> operands, const Array& out) const;
  /// Reads only the constant operands.
  void prepare(std::span<const Array> operands) const;

  const CompiledEinsum& einsum() const { return *einsum_; }
  const Form& output() const { return output_; }

 private:
  std::vector<Form> inputs_;
  Form output_;
  bool needs_out_ = false;
  std::unique_ptr<const CompiledEinsum> einsum_;
  double estimated_seconds_ = 0;
};

}  // namespace mlc::python
