#pragma once

#include <functional>
#include <span>
#include <vector>

#include "reference/contraction.h"
#include "reference/schedule.h"
#include "support/buffer.h"

namespace mlc::reference {

/// Doubles, or else wrapping integers, that start as zeros.
class Numbers {
 public:
  Numbers() = default;
  explicit Numbers(int64_t count);

  double* data() const { return reinterpret_cast<double*>(buffer_.data()); }
  Wrapping* integers() const { return reinterpret_cast<Wrapping*>(buffer_.data()); }
  int64_t size() const { return buffer_.size() / int64_t{sizeof(double)}; }
  double& operator[](int64_t index) const { return data()[index]; }

 private:
  Buffer buffer_;
};

/// An input, or a result that owns its elements.
struct Tensor {
  View view;
  Numbers storage;
  /// In the layout of the elements; see rounding.h. Empty if they are exact.
  Numbers squared_scales;
  /// Of the element whose variables are all 0.
  int64_t origin = 0;

  /// Of a result.
  int64_t size() const { return storage.size() / part_count(view.dtype); }
  Plane plane(Plane::Reading reading) const {
    return {static_cast<const std::byte*>(view.data) + origin * element_bytes(view.dtype), view.dtype,
            reading};
  }
  Plane plane_of_scales() const { return {squared_scales.data() + origin}; }
};

/// What a step has to work with. It may spoil the operands. A step of one operand has 1 on the right.
struct Step {
  const Contraction& contraction;
  Tensor& left;
  Tensor& right;
  bool is_last;
};

/// The step's result.
Tensor values_of(const Step& step);
/// The same on the operands' magnitudes.
Tensor magnitudes_of(const Step& step);
/// The same on integers, modulo 2^64.
Tensor wrapping_values_of(const Step& step);

/// Takes the schedule's steps in turn, and gives the last one's result.
Tensor evaluate(const Schedule& schedule, const Extents& extents, std::vector<Tensor> inputs, int threads,
                const std::function<Tensor(const Step&)>& result_of = values_of);

std::vector<Tensor> inputs_in(const Slice& slice, const Formula& formula, const Evaluation& evaluation);

}  // namespace mlc::reference
