#include "support/shape.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc {

int64_t element_count(const Shape& shape) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  int64_t count = 1;
  for (const int64_t extent : shape) count = checked_multiply(count, extent);
  return count;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides(shape.size());
  int64_t stride = element_count(shape) == 0 ? 0 : 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

std::string format_shape(const Shape& shape) { return shape.empty() ? "()" : join(shape, "x"); }

}  // namespace mlc
