#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "einsum/tree.h"

namespace mlc {

struct Slice {
  Label label = 0;
  int64_t size = 1;
};

/// Connected operations that run together, once for each slice of some labels. Only the result of the last is
/// ever whole; the others exist a slice at a time. Without slicing, each operation is a region of its own.
struct Region {
  /// Ascending.
  std::vector<int> nodes;
  std::vector<Slice> slices;
  /// Whether each thread takes whole slices, rather than a part of every operation.
  bool slice_per_thread = false;

  int top() const { return nodes.back(); }
  bool is_inside(int node) const {
    return !slices.empty() && node != top() && std::ranges::binary_search(nodes, node);
  }

  int64_t sliced_extent(const Tree& tree, Label label) const {
    const auto slice = std::ranges::find(slices, label, &Slice::label);
    return slice == slices.end() ? tree.extent(label) : slice->size;
  }
};

}  // namespace mlc
