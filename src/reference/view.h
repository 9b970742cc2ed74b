#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "reference/formula.h"
#include "reference/precision.h"
#include "reference/wrapping.h"

namespace mlc::reference {

/// A tensor in memory.
struct View {
  const void* data = nullptr;
  DType dtype = DType::Float32;
  Layout layout;
  bool is_conjugated = false;

  /// As it is stored.
  Complex at(int64_t offset) const {
    return with_element_type(
        dtype, [&]<typename Stored>(Stored) { return widened(static_cast<const Stored*>(data)[offset]); });
  }
  /// Of an integer tensor.
  Wrapping wrapping_at(int64_t offset) const {
    return with_element_type<kIntegerDTypes>(dtype, [&]<typename Stored>(Stored) {
      return static_cast<Wrapping>(static_cast<const Stored*>(data)[offset]);
    });
  }
};

/// A range of values for each variable.
struct Slice {
  std::vector<int64_t> firsts;
  Extents extents;

  static Slice whole(const Extents& extents) { return {std::vector<int64_t>(extents.size()), extents}; }

  /// Of the slice's first element.
  int64_t offset_in(const Layout& layout) const;
  View of(const void* data, DType dtype, const Layout& layout) const;
};

/// Numbers the points of a nest of loops, the last loop fastest, and finds each point in one tensor.
class Walk {
 public:
  Walk(const Variables& variables, const Extents& extents, const Layout& layout);

  int64_t points() const { return points_; }
  int64_t offset_of(int64_t point) const;
  /// Those of the points from `first` on.
  void find_offsets(int64_t first, std::span<int64_t> offsets) const;

 private:
  struct Loop {
    int64_t extent;
    int64_t stride;
  };
  std::vector<Loop> loops_;  ///< Innermost first. None has extent 1, unless it is the only one.
  int64_t points_ = 1;
};

/// The offsets of some consecutive points of a walk.
class OffsetWindow {
 public:
  OffsetWindow(const Walk& walk, int64_t most_points)
      : walk_(&walk), offsets_(std::min(most_points, walk.points())) {}

  /// Valid until the next call.
  std::span<const int64_t> from(int64_t first);

 private:
  const Walk* walk_;
  std::vector<int64_t> offsets_;
  int64_t first_ = -1;
};

/// The variables of a layout, from the longest stride to the shortest.
Variables outermost_first(const Layout& layout);

}  // namespace mlc::reference
