#include "op/footprint.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "support/buffer.h"

namespace mlc {
namespace {

constexpr int64_t kPageBytes = 4096;

class BoxExtents {
 public:
  BoxExtents(const Schedule& schedule, Box box)
      : schedule_(schedule),
        box_(box),
        slab_axis_(box == Box::Slab ? schedule.slab_axis().value_or(-1) : -1) {}

  /// A tile of fused lanes counts as lying along the first of their axes.
  int64_t operator()(int axis) const {
    if (box_ == Box::Block) return schedule_.block[axis];
    const int loop = schedule_.is_lane_axis(axis) ? schedule_.lanes.front() : axis;
    if (!is_one_tile(loop)) return schedule_.block[axis];
    return loop == axis ? std::min(schedule_.tile[axis], schedule_.loop_extent(axis, schedule_.block)) : 1;
  }

 private:
  bool is_one_tile(int loop) const {
    if (box_ == Box::Slab) return loop == slab_axis_;
    return box_ == Box::Tile ? schedule_.side_of(loop) != Side::Sum : schedule_.side_of(loop) == Side::Batch;
  }

  const Schedule& schedule_;
  Box box_;
  int slab_axis_;
};

}  // namespace

Footprint footprint(const Schedule& schedule, Operand operand, Box box, const Machine& machine) {
  const BoxExtents extent_of(schedule, box);
  constexpr uint64_t kL2Ways = 16;
  const auto l2_way_bytes =
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(machine.caches.l2) / kL2Ways));
  const int64_t way_bytes = box == Box::Tile || box == Box::Sides ? kL1WayBytes : l2_way_bytes;
  const int64_t element = element_bytes(schedule.op.types.sum);
  int64_t run = element;
  int64_t gap_bits = kCacheLineBytes;
  double runs = 1;
  double places_in_way = 1;
  int64_t finest_step = way_bytes;
  int64_t stretch = element;
  double stretches = 1;
  for (const int axis : schedule.memory_orders[operand]) {
    const int64_t stride = std::abs(schedule.op.axes[axis].strides[operand]) * element;
    const int64_t extent = extent_of(axis);
    if (stride < stretch + kPageBytes) {
      stretch += (extent - 1) * stride;
    } else {
      stretches *= static_cast<double>(extent);
    }
    if (runs == 1 && stride < run + kCacheLineBytes / 2) {
      run += (extent - 1) * stride;
      continue;
    }
    gap_bits |= stride;
    if (extent == 1) continue;
    const int64_t step = std::min(stride & -stride, way_bytes);
    runs *= static_cast<double>(extent);
    places_in_way *=
        static_cast<double>(std::min(extent, way_bytes >> std::countr_zero(static_cast<uint64_t>(step))));
    finest_step = std::min(finest_step, step);
  }
  const int64_t alignment = gap_bits & -gap_bits;
  const auto run_bytes =
      static_cast<double>(((run + alignment - 1) & -alignment) + kCacheLineBytes - alignment);
  const double crowding =
      std::max({run_bytes, static_cast<double>(way_bytes) / places_in_way, static_cast<double>(finest_step)});
  const bool collides = runs * crowding > static_cast<double>(way_bytes);
  return {runs, runs * run_bytes / kCacheLineBytes, runs * (collides ? crowding : run_bytes),
          stretches * (1 + static_cast<double>(stretch) / kPageBytes)};
}

double buffer_bytes(const Schedule& schedule, Operand operand, Box box) {
  const BoxExtents extent_of(schedule, box);
  double bytes = element_bytes(schedule.op.types.sum);
  for (int axis = 0; axis < std::ssize(schedule.block); ++axis) {
    if (schedule.spans(operand, axis)) bytes *= static_cast<double>(extent_of(axis));
  }
  return bytes;
}

}  // namespace mlc
