// A box of a strided tensor is a number of equal pieces. Going through its axes from the nearest, each one
// either lengthens the piece or multiplies the count. That is done twice: for runs, whose gaps are too small
// to skip a cache line, and for stretches, whose gaps are too small to skip a page.
//
// A cache maps addresses that are one way apart to the same set. Runs whose strides hold a large power of two
// thus start at few places of a way, and need far more cache than their size.

#include "op/model/footprint.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "support/buffer.h"

namespace mlc {
namespace {

constexpr int64_t kPageBytes = 4096;

class BoxExtents {
 public:
  BoxExtents(const Nest& nest, Box box)
      : nest_(nest), box_(box), slab_axis_(box == Box::Slab ? nest.slab_axis().value_or(-1) : -1) {}

  /// A tile of fused lanes counts as lying along the first of their axes.
  int64_t operator()(int axis) const {
    if (box_ == Box::Block) return nest_.block[axis];
    const int loop = nest_.roles.is_lane_axis(axis) ? nest_.lanes.front() : axis;
    if (!is_one_tile(loop)) return nest_.block[axis];
    return loop == axis ? std::min(nest_.tile[axis], nest_.loop_extent(axis)) : 1;
  }

 private:
  bool is_one_tile(int loop) const {
    if (box_ == Box::Slab) return loop == slab_axis_;
    return box_ == Box::Tile ? nest_.roles.side_of(loop) != Side::Sum
                             : nest_.roles.side_of(loop) == Side::Batch;
  }

  const Nest& nest_;
  Box box_;
  int slab_axis_;
};

/// Equal pieces of memory.
struct Pieces {
  int64_t bytes;
  double count = 1;
};

/// Where in a way of the cache the runs start.
class SetUse {
 public:
  explicit SetUse(int64_t way_bytes) : way_bytes_(way_bytes), finest_step_(way_bytes) {}

  void add_axis(int64_t extent, int64_t stride) {
    const int64_t step = std::min(stride & -stride, way_bytes_);
    places_ *=
        static_cast<double>(std::min(extent, way_bytes_ >> std::countr_zero(static_cast<uint64_t>(step))));
    finest_step_ = std::min(finest_step_, step);
  }

  /// A run keeps others from the sets up to the next place where one starts.
  double cache_bytes(double runs, double run_bytes) const {
    const auto way = static_cast<double>(way_bytes_);
    const double taken = std::max({run_bytes, way / places_, static_cast<double>(finest_step_)});
    return runs * (runs * taken > way ? taken : run_bytes);
  }

 private:
  int64_t way_bytes_;
  int64_t finest_step_;
  double places_ = 1;
};

int64_t way_bytes_for(Box box, const Machine& machine) {
  constexpr uint64_t kL2Ways = 16;
  if (box == Box::Tile || box == Box::Sides) return kL1WayBytes;
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(machine.caches().l2) / kL2Ways));
}

}  // namespace

Footprint footprint(const Nest& nest, Operand operand, Box box, const Machine& machine) {
  const BoxExtents extent_of(nest, box);
  const int64_t element = nest.op.types.bytes(operand);
  Pieces runs{element};
  Pieces stretches{element};
  SetUse sets(way_bytes_for(box, machine));
  // Its lowest bit is the alignment that all runs have.
  int64_t strides_of_runs = kCacheLineBytes;
  for (const int axis : nest.roles.memory_orders[operand]) {
    const int64_t stride = std::abs(nest.op.axes[axis].strides[operand]) * element;
    const int64_t extent = extent_of(axis);
    if (stride < stretches.bytes + kPageBytes) {
      stretches.bytes += (extent - 1) * stride;
    } else {
      stretches.count *= static_cast<double>(extent);
    }
    if (runs.count == 1 && stride < runs.bytes + kCacheLineBytes / 2) {
      runs.bytes += (extent - 1) * stride;
      continue;
    }
    strides_of_runs |= stride;
    runs.count *= static_cast<double>(extent);
    if (extent > 1) sets.add_axis(extent, stride);
  }
  // On average, a run that may start inside a line touches one more.
  const int64_t alignment = strides_of_runs & -strides_of_runs;
  const auto run_bytes =
      static_cast<double>(((runs.bytes + alignment - 1) & -alignment) + kCacheLineBytes - alignment);
  return {runs.count, runs.count * run_bytes / kCacheLineBytes, sets.cache_bytes(runs.count, run_bytes),
          stretches.count * (1 + static_cast<double>(stretches.bytes) / kPageBytes)};
}

double buffer_bytes(const Nest& nest, Operand operand, Box box) {
  const BoxExtents extent_of(nest, box);
  double bytes = nest.op.types.bytes(operand);
  for (int axis = 0; axis < std::ssize(nest.block); ++axis) {
    if (nest.roles.spans(operand, axis)) bytes *= static_cast<double>(extent_of(axis));
  }
  return bytes;
}

}  // namespace mlc
