#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "reference/formula.h"
#include "support/dtype.h"

namespace mlc::reference {

using Complex = std::complex<double>;

/// One of the caller's tensors, or a slice of it.
struct View {
  const void* data = nullptr;
  DType dtype = DType::Float32;
  Layout layout;
  int64_t origin = 0;  ///< The offset of the slice's first element.

  Complex at(int64_t offset) const {
    switch (dtype) {
      case DType::Float32:
        return static_cast<const float*>(data)[origin + offset];
      case DType::Float64:
        return static_cast<const double*>(data)[origin + offset];
      case DType::Complex64:
        return static_cast<const std::complex<float>*>(data)[origin + offset];
      case DType::Complex128:
        break;
    }
    return static_cast<const Complex*>(data)[origin + offset];
  }
};

/// Numbers the points of a nest of loops, the last loop fastest, and finds each point in one tensor.
class Walk {
 public:
  Walk(const std::vector<Variable>& variables, const std::vector<int64_t>& extents, const Layout& layout) {
    for (const Variable variable : variables) {
      loops_.insert(loops_.begin(), {extents[variable], layout.contains(variable) ? layout.at(variable) : 0});
    }
  }

  int64_t points() const {
    Shape shape;
    for (const Loop& loop : loops_) shape.push_back(loop.extent);
    return element_count(shape);
  }

  int64_t offset_of(int64_t point) const {
    int64_t offset = 0;
    for (const auto& [extent, stride] : loops_) {
      if (point < extent) return offset + point * stride;
      offset += point % extent * stride;
      point /= extent;
    }
    return offset;
  }

 private:
  struct Loop {
    int64_t extent;
    int64_t stride;
  };
  std::vector<Loop> loops_;  ///< Innermost first.
};

}  // namespace mlc::reference
