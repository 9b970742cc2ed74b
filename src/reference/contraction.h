#pragma once

#include <cstdint>

#include "reference/view.h"

namespace mlc::reference {

/// One real number for each element of a tensor.
struct Plane {
  enum class Reading : uint8_t { Real, Imaginary, Magnitude, SquaredMagnitude };

  const void* data = nullptr;
  DType dtype = DType::Float64;
  Reading reading = Reading::Real;
};

/// The sums of products of two tensors, in double precision or in wrapping integers. This is all the
/// arithmetic of the reference.
class Contraction {
 public:
  /// Sums the variables that are not `kept`.
  Contraction(const Layout& left, const Layout& right, const Variables& kept, const Extents& extents,
              int threads);

  /// It has no gaps.
  const Layout& result_layout() const { return result_layout_; }
  int64_t result_size() const { return left_.batch.points() * left_.free.points() * right_.free.points(); }
  int64_t terms_per_sum() const { return left_.summed.points(); }

  /// Adds `factor` times the sums to `result`, whose elements are `step` apart.
  void add(double factor, Plane left, Plane right, double* result, int step = 1) const;
  /// Adds the exact sums of two planes of integers.
  void add_wrapping(Plane left, Plane right, Wrapping* result) const;

 private:
  struct Roles;
  template <typename Number>
  class Worker;

  /// An operand as a batch of matrices, and as a list of one vector for each element of the result.
  struct Side {
    Walk batch, free, summed, by_result;
  };

  Contraction(const Roles& roles, const Layout& left, const Layout& right, const Extents& extents,
              int threads);

  template <typename Number>
  void add_in(Number factor, Plane left, Plane right, Number* result, int step) const;

  Side left_;
  Side right_;
  Layout result_layout_;
  int threads_;
};

}  // namespace mlc::reference
