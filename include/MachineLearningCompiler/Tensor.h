// Einsums on dense tensors of floats. EinsumPlan.h has the other element types, strides and options.
//
// Every function may be called from many threads at once, and an output may overlap an input. An expression
// is a tree, "[0,1],[1,2]->[0,2]", or in NumPy's form, "ij,jk->ik".

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "Error.h"
#include "Export.h"
#include "UnaryType.h"

namespace mlc {

/// A row-major tensor. A copy of one that owns its data has data of its own; a copy of one that borrows,
/// borrows the same.
struct MLC_API Tensor {
  /// Tells which it is. Setting it transfers no ownership.
  bool ownsData = false;
  float* data = nullptr;
  /// Outermost first; empty for a scalar.
  std::vector<uint64_t> dim_sizes;
  /// In elements. Operations refuse a tensor whose strides are not the row-major ones of its dim_sizes.
  std::vector<uint64_t> strides;

  /// Owns zeros, which start on a cache line. If there is no memory for them, `data` is null, and every
  /// operation on the tensor returns an error.
  explicit Tensor(const std::vector<uint64_t>& sizes);
  /// Borrows `elements`, which must outlive the tensor's use.
  Tensor(float* elements, const std::vector<uint64_t>& sizes);

  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /// The number of elements.
  uint64_t size() const;
  /// The name, and the elements in nested brackets.
  std::string to_string(std::string_view name = "tensor") const;

 private:
  std::shared_ptr<float> storage_;
};

/// Uniform in [0, 1). Each call gives other values, and each run of a program the same.
MLC_API void fill_random(Tensor& tensor);
MLC_API void fill_number(Tensor& tensor, float number);
/// Element i is start + i * step.
MLC_API void fill_counting_up(Tensor& tensor, float start, float step);
/// Element i is start - i * step.
MLC_API void fill_counting_down(Tensor& tensor, float start, float step);
/// Element i is element(tensor, i). The calls come in order, on the calling thread.
MLC_API void fill_lambda(Tensor& tensor, const std::function<float(const Tensor&, size_t)>& element);

// The operations from here to einsum compile on first use, and share a bounded cache of plans.

MLC_API Error unary_zero(Tensor& tensor);
MLC_API Error unary_identity(const Tensor& input, Tensor& output);
MLC_API Error unary_relu(const Tensor& input, Tensor& output);

/// Adds a product of column-major matrices to the output. The shapes are (k,m), (n,k) and (n,m).
MLC_API Error gemm(const Tensor& input0, const Tensor& input1, Tensor& output);

/// Overwrites the output. The expression must be one operation on two inputs.
MLC_API Error contraction(const Tensor& input0, const Tensor& input1, Tensor& output,
                          std::string_view expression);
/// output = last_touch(first_touch(output) + the contraction)
MLC_API Error contraction(const Tensor& input0, const Tensor& input1, Tensor& output,
                          std::string_view expression, UnaryType first_touch, UnaryType last_touch);

/// Overwrites the output. The inputs are those of the expression, from left to right.
MLC_API Error einsum(const std::vector<std::reference_wrapper<const Tensor>>& inputs, Tensor& output,
                     std::string_view expression);
MLC_API Error einsum(const std::vector<Tensor*>& inputs, Tensor& output, std::string_view expression);
// These take {a, b} and {&a, &b} without allocating. To a vector, the latter could be a pair of iterators.
MLC_API Error einsum(std::initializer_list<std::reference_wrapper<const Tensor>> inputs, Tensor& output,
                     std::string_view expression);
MLC_API Error einsum(std::initializer_list<const Tensor*> inputs, Tensor& output,
                     std::string_view expression);

class TensorOperation;

/// Compiles an einsum for these shapes. The caller deletes the result. A failure shows in getSetupError();
/// the result is null only if there is no memory even for that.
[[nodiscard]] MLC_API TensorOperation* einsum_operation(
    const std::vector<std::vector<uint64_t>>& input_shapes, const std::vector<uint64_t>& output_shape,
    std::string_view expression);

/// A compiled einsum. Many threads may execute it at once.
class MLC_API TensorOperation {
 public:
  TensorOperation(const TensorOperation&) = delete;
  TensorOperation& operator=(const TensorOperation&) = delete;
  ~TensorOperation();

  Error getSetupError() const;  // NOLINT(readability-identifier-naming)

  /// Overwrites the output, if the shapes are those compiled for. After a failed set-up, returns its error.
  Error execute(const std::vector<std::reference_wrapper<const Tensor>>& inputs, Tensor& output) const;
  Error execute(const std::vector<const Tensor*>& inputs, Tensor& output) const;
  Error execute(std::initializer_list<std::reference_wrapper<const Tensor>> inputs, Tensor& output) const;
  Error execute(std::initializer_list<const Tensor*> inputs, Tensor& output) const;

 private:
  friend TensorOperation* einsum_operation(const std::vector<std::vector<uint64_t>>& input_shapes,
                                           const std::vector<uint64_t>& output_shape,
                                           std::string_view expression);
  class State;

  explicit TensorOperation(std::unique_ptr<const State> state);

  std::unique_ptr<const State> state_;
};

}  // namespace mlc
