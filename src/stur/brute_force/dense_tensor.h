#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stur/brute_force.h"
#include "stur/brute_force/box.h"
#include "stur/brute_force/value.h"
#include "stur/brute_force/work.h"

namespace mlc::stur::brute_force {

/// A tensor of which any part can be asked for. Whatever computes one throws Work::LimitReached.
class DenseTensor {
 public:
  explicit DenseTensor(Shape shape) : shape_(std::move(shape)), strides_(row_major_strides(shape_)) {}
  virtual ~DenseTensor() = default;

  /// By its row-major offset.
  Value at(int64_t offset) { return table_.empty() ? compute_at(offset) : table_[offset]; }
  /// In row-major order.
  std::vector<Value> values_in(Box box);
  /// Takes structural zeros off the box's sides, where that is easy. False if nothing is left.
  virtual bool shrink(std::span<Interval> box) = 0;
  /// Whether an element may be Lost or Unspecified.
  bool may_lack_numbers() const { return may_lack_numbers_; }
  /// By how much errors may exceed their scales, where roundings go one way or an error meets itself again.
  double slack() const { return slack_; }

  /// All elements, for later requests to look up.
  void remember(std::vector<Value> table);

  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }

  int64_t offset_of(std::span<const int64_t> indices) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape_.size(); ++axis) offset += indices[axis] * strides_[axis];
    return offset;
  }

  std::vector<int64_t> indices_of(int64_t offset) const { return point_at(shape_, offset); }

 protected:
  bool has_table() const { return !table_.empty(); }

  bool may_lack_numbers_ = false;
  double slack_ = 0;

 private:
  virtual Value compute_at(int64_t offset) = 0;
  /// Unless it is overridden, element by element.
  virtual std::vector<Value> compute_in(Box box);

  std::vector<Value> table_;
  Shape shape_;
  Strides strides_;
};

/// For making or copying an element.
constexpr double kStepsOfElement = 3;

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
  /// Of the functions that can saturate.
  int64_t calls = 0;
  int64_t saturated_calls = 0;
  /// Whether a min or a max has had nothing to choose from.
  bool has_empty_search = false;

  double element(const void* array, int64_t offset) const {
    if (run.dtype == DType::Float32) return static_cast<const float*>(array)[offset];
    return static_cast<const double*>(array)[offset];
  }
};

/// Reads only the unique elements.
std::unique_ptr<DenseTensor> make_input(Context& context, const Tensor& tensor);
/// The tensors that it reads are in the context.
std::unique_ptr<DenseTensor> make_computed(Context& context, const Tensor& tensor);
/// The array of a packed output, whose places without an element are Unspecified.
std::unique_ptr<DenseTensor> make_packed(Context& context, const Tensor& tensor,
                                         std::unique_ptr<DenseTensor> whole);

/// Of a number or a symbol.
Value constant_value(const Context& context, const Factor& factor);

}  // namespace mlc::stur::brute_force
