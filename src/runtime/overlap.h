#pragma once

#include <cstdint>

#include "support/dtype.h"
#include "support/shape.h"

namespace mlc {

/// The bytes from a tensor's lowest element to the end of its highest, counted from its first element.
struct Reach {
  int64_t begin = 0;
  int64_t end = 0;

  bool is_empty() const { return begin == end; }
};

/// Throws Failure if the tensor is too large to address.
Reach reach_of(const Shape& shape, const Strides& strides, DType dtype);

/// Errs on the safe side: tensors that interleave count as overlapping, though they may share no element.
inline bool overlaps(const void* one, Reach one_reach, const void* other, Reach other_reach) {
  const auto distance =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(other) - reinterpret_cast<uintptr_t>(one));
  return distance < one_reach.end - other_reach.begin && distance > one_reach.begin - other_reach.end &&
         !one_reach.is_empty() && !other_reach.is_empty();
}

/// Whether each axis steps over all that the axes of smaller stride span, which keeps the elements apart.
/// That holds for whatever slicing, reversing and transposing make of a dense tensor.
bool axes_nest(const Shape& shape, const Strides& strides);

}  // namespace mlc
