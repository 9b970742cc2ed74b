#include "runtime/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "support/arithmetic.h"

namespace mlc {

Reach reach_of(const Shape& shape, const Strides& strides, DType dtype) {
  if (element_count(shape) == 0) return {};
  Reach reach{0, element_bytes(dtype)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t to_last =
        checked_multiply(checked_multiply(shape[axis] - 1, strides[axis]), element_bytes(dtype));
    int64_t& bound = to_last < 0 ? reach.begin : reach.end;
    bound = checked_add(bound, to_last);
  }
  return reach;
}

bool axes_nest(const Shape& shape, const Strides& strides) {
  if (element_count(shape) == 0) return true;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::ranges::sort(axes);
  int64_t spanned = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= spanned) return false;
    spanned = checked_add(spanned, checked_multiply(stride, extent - 1));
  }
  return true;
}

}  // namespace mlc
