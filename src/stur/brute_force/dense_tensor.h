#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "stur/brute_force.h"
#include "stur/brute_force/value.h"
#include "stur/brute_force/work.h"

namespace mlc::stur::brute_force {

/// A tensor of which any element can be asked for.
class DenseTensor {
 public:
  explicit DenseTensor(Shape shape) : shape_(std::move(shape)), strides_(row_major_strides(shape_)) {}
  virtual ~DenseTensor() = default;

  /// By its row-major offset.
  virtual Value at(int64_t offset) = 0;
  /// Computes all elements at once, if they are few. False if they are not. Both throw Work::LimitReached.
  virtual bool tabulate() { return false; }

  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }

  int64_t offset_of(std::span<const int64_t> indices) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape_.size(); ++axis) offset += indices[axis] * strides_[axis];
    return offset;
  }

  /// Valid until the next call.
  std::span<const int64_t> indices_of(int64_t offset) {
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      indices_[axis] = offset / strides_[axis];
      offset %= strides_[axis];
    }
    return indices_;
  }

 private:
  Shape shape_;
  Strides strides_;
  std::vector<int64_t> indices_ = std::vector<int64_t>(shape_.size());
};

/// What the tensors of one check share.
struct Context {
  const Program& program;
  const Run& run;
  /// The relative error that the type's rounding can explain.
  double tolerance = 0;
  Work work;
  std::map<std::string, std::unique_ptr<DenseTensor>> tensors;
  int64_t remembered_elements = 0;
  int sums_in_progress = 0;

  double element(const void* array, int64_t offset) const {
    if (run.dtype == DType::Float32) return static_cast<const float*>(array)[offset];
    return static_cast<const double*>(array)[offset];
  }
};

/// Reads only the unique elements.
std::unique_ptr<DenseTensor> make_input(Context& context, const Tensor& tensor);
/// The tensors that it reads are in the context.
std::unique_ptr<DenseTensor> make_computed(Context& context, const Tensor& tensor);

/// Of a number or a symbol.
Value constant_value(const Context& context, const Factor& factor);

}  // namespace mlc::stur::brute_force
