#pragma once

#include <map>
#include <memory>

#include "stur/brute_force.h"
#include "stur/brute_force/search.h"
#include "stur/brute_force/value.h"

namespace mlc::stur::brute_force {

/// A tensor, a sum or a function, of which any part can be asked for. Whatever computes one throws
/// Work::LimitReached.
struct Source {
  virtual ~Source() = default;

  /// In row-major order. This and `at` each fall back on the other.
  virtual std::vector<Value> values_in(Box box);
  virtual Value at(Point point) { return values_in(box_at(point)).front(); }
  /// Takes structural zeros off the box's sides, where that is easy. False if nothing is left.
  virtual bool shrink(std::span<Interval> /*box*/) { return true; }

  /// Whether an element may be Lost or Unspecified.
  bool may_lack_numbers = false;
  /// By how much errors may exceed their scales, where roundings go one way or an error meets itself again.
  double slack = 0;
};
using SourcePtr = std::shared_ptr<Source>;

/// For making or copying an element.
constexpr double kStepsOfElement = 3;

/// What the tensors of one check share.
struct Context {
  const Program& program;
  const Run& run;
  /// The relative error that the type's rounding can explain.
  double tolerance = 0;
  Work work;
  std::map<std::string, SourcePtr> tensors;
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

// The tensors that these read are in the context.

/// Reads only the unique elements.
SourcePtr make_input(Context& context, const Tensor& tensor);
SourcePtr make_computed(Context& context, const Rule& rule, const Shape& shape);
/// The points of these two are those of the outer variables.
SourcePtr make_sum(Context& context, const std::vector<Product>& products, const Scope& outer);
SourcePtr make_function(Context& context, const Call& call, Scope outer, Position position);
/// Looks up values that are in row-major order. It shrinks as `structure` does, if there is one.
SourcePtr make_lookup(const Shape& shape, std::vector<Value> values, SourcePtr structure = nullptr);
/// The array of a packed output, whose places without an element are Unspecified.
SourcePtr make_packed(Context& context, const Tensor& tensor);

}  // namespace mlc::stur::brute_force
