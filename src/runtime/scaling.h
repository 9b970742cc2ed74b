#pragma once

#include <complex>

#include "einsum/tree.h"
#include "support/dtype.h"

namespace mlc {

/// out = last(first(beta * out) + alpha * einsum)
struct Scaling {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 1;
};

/// A number as a kernel reads it.
class Scalar {
 public:
  Scalar(std::complex<double> value, DType dtype)
      : wide_(value), narrow_(value), is_wide_(real_bytes(dtype) == sizeof(double)) {}

  /// A real type reads the real part, which comes first.
  const void* data() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  std::complex<double> wide_;
  std::complex<float> narrow_;
  bool is_wide_;
};

/// The tree times a scalar, which becomes its last input. It multiplies the smallest of the tensors.
Tree times_scalar(const Tree& tree);

}  // namespace mlc
