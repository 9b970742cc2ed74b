#pragma once

// Ways to spoil a row-major float32 tensor. Spoiling an input of a run stands for a fault within the run.

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "support/shape.h"

namespace mlc {

using Spoil = std::function<void(std::span<float>, const Shape&)>;

/// Leaves out a range of one axis, as a skipped block or slice does.
inline void clear_range(std::span<float> tensor, const Shape& shape, size_t axis, int64_t first,
                        int64_t count) {
  const int64_t stride = row_major_strides(shape)[axis];
  for (int64_t offset = 0; offset < std::ssize(tensor); ++offset) {
    const int64_t index = offset / stride % shape[axis];
    if (index >= first && index < first + count) tensor[offset] = 0;
  }
}

/// Swaps the last two axes, which have one extent.
inline void swap_axes(std::span<float> tensor, const Shape& shape) {
  const int64_t side = shape.back();
  for (int64_t offset = 0; offset < std::ssize(tensor); ++offset) {
    const int64_t gap = offset / side % side - offset % side;
    if (gap > 0) std::swap(tensor[offset], tensor[offset - gap * side + gap]);
  }
}

/// Clears the element of median magnitude among those that are not zero.
inline void lose_live_element(std::span<float> tensor) {
  std::vector<float*> live;
  for (float& element : tensor) {
    if (element != 0) live.push_back(&element);
  }
  const auto median = live.begin() + std::ssize(live) / 2;
  std::ranges::nth_element(live, median, {}, [](const float* element) { return std::abs(*element); });
  **median = 0;
}

}  // namespace mlc
