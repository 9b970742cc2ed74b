#include "reference/view.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/arithmetic.h"

namespace mlc::reference {

int64_t Slice::offset_in(const Layout& layout) const {
  int64_t offset = 0;
  for (const auto& [variable, stride] : layout) offset += firsts[variable] * stride;
  return offset;
}

View Slice::of(const void* data, DType dtype, const Layout& layout) const {
  return {static_cast<const std::byte*>(data) + offset_in(layout) * element_bytes(dtype), dtype, layout};
}

Walk::Walk(const Variables& variables, const Extents& extents, const Layout& layout) {
  for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
    const Loop loop = {extents[*variable], layout.contains(*variable) ? layout.at(*variable) : 0};
    points_ = checked_multiply(points_, loop.extent);
    if (!loops_.empty() && loop.stride == loops_.back().extent * loops_.back().stride) {
      loops_.back().extent *= loop.extent;
    } else if (loop.extent != 1) {
      loops_.push_back(loop);
    }
  }
  if (loops_.empty()) loops_.push_back({1, 0});
}

int64_t Walk::offset_of(int64_t point) const {
  int64_t offset = 0;
  find_offsets(point, {&offset, 1});
  return offset;
}

void Walk::find_offsets(int64_t first, std::span<int64_t> offsets) const {
  std::array<int64_t, 64> indices;  // Each loop at least doubles the count of points.
  int64_t offset = 0;
  for (size_t depth = 0; depth < loops_.size(); ++depth) {
    indices[depth] = first % loops_[depth].extent;
    first /= loops_[depth].extent;
    offset += indices[depth] * loops_[depth].stride;
  }
  const auto [extent, stride] = loops_.front();
  while (!offsets.empty()) {
    const int64_t run = std::min<int64_t>(extent - indices[0], std::ssize(offsets));
    for (int64_t index = 0; index < run; ++index) offsets[index] = offset + index * stride;
    offsets = offsets.subspan(run);
    offset -= std::exchange(indices[0], 0) * stride;
    for (size_t depth = 1; depth < loops_.size(); ++depth) {
      offset += loops_[depth].stride;
      if (++indices[depth] < loops_[depth].extent) break;
      offset -= std::exchange(indices[depth], 0) * loops_[depth].stride;
    }
  }
}

std::span<const int64_t> OffsetWindow::from(int64_t first) {
  const std::span<int64_t> window(offsets_.data(),
                                  std::min<int64_t>(std::ssize(offsets_), walk_->points() - first));
  if (std::exchange(first_, first) != first) walk_->find_offsets(first, window);
  return window;
}

Variables outermost_first(const Layout& layout) {
  Variables variables;
  for (const auto& [variable, stride] : layout) variables.push_back(variable);
  std::ranges::stable_sort(variables, {}, [&](Variable variable) { return -std::abs(layout.at(variable)); });
  return variables;
}

}  // namespace mlc::reference
