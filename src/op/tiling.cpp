#include "op/tiling.h"

#include <limits>

#include "kernel/contraction.h"
#include "support/buffer.h"

namespace mlc {
namespace {

constexpr int kMostVectorsOfA = 8;
/// A sum shorter than this is not worth splitting into partial sums.
constexpr int64_t kTermsForPartialSums = 32;

class TileSearch {
 public:
  TileSearch(Schedule& schedule, const Machine& machine, TileChoice choice)
      : schedule_(schedule),
        machine_(machine),
        lanes_(machine.lanes(schedule.op.types.sum)),
        keeps_sums_(choice == TileChoice::KeepSums),
        is_quick_(choice == TileChoice::Quick),
        kind_(schedule.op.kind()) {
    for (auto axis = schedule.loop_order.rbegin(); axis != schedule.loop_order.rend(); ++axis) {
      if (!schedule.is_lane_loop(*axis) && schedule.block[*axis] > 1) {
        axes_of(schedule.side_of(*axis)).push_back(*axis);
      }
    }
  }

  double run(const std::function<double(const Schedule&)>& cost) {
    const Extents before = schedule_.tile;
    Extents best = before;
    double best_cost = keeps_sums_ ? cost(schedule_) : std::numeric_limits<double>::infinity();
    Extents last;
    const std::vector<AxisList> b_orders = orders_of_b();
    for (int vectors = 1; vectors <= most_lane_vectors(); ++vectors) {
      // Beyond this, too few registers are left for B.
      if (is_quick_ && vectors > machine_.facts().vector_registers / 5 && !axes_of(Side::B).empty()) break;
      for (int rows = 1; rows <= most_rows_of_a(vectors); rows += is_quick_ && rows >= 4 ? 2 : 1) {
        for (const AxisList& b_axes : b_orders) {
          if (!build(before, vectors, rows, b_axes) || schedule_.tile == last) continue;
          last = schedule_.tile;
          if (const double candidate = cost(schedule_); candidate < best_cost) {
            best_cost = candidate;
            best = schedule_.tile;
          }
        }
      }
    }
    schedule_.tile = best;
    return best_cost;
  }

 private:
  AxisList& axes_of(Side side) { return axes_by_side_[static_cast<size_t>(side)]; }
  Side lane_side() const { return schedule_.side_of(schedule_.lanes.front()); }
  int64_t lane_vectors() const {
    return ceil_div(schedule_.loop_extent(schedule_.lanes.front(), schedule_.block), lanes_);
  }
  int most_lane_vectors() const {
    return static_cast<int>(std::min<int64_t>(kMostVectorsOfA, lane_vectors()));
  }

  /// A's side takes in a second axis only where the lanes cannot fill it.
  int most_rows_of_a(int vectors) {
    if (axes_of(Side::A).empty()) return 1;
    if (lane_side() != Side::A) return is_quick_ && vectors > 1 ? 1 : kMostVectorsOfA / vectors;
    const bool is_wanted =
        vectors == lane_vectors() || (vectors == 1 && (!is_quick_ || lane_vectors() < 2 * kMostVectorsOfA));
    return is_wanted ? kMostVectorsOfA / vectors : 1;
  }

  /// B's axes nearest in its memory first, and if that differs, the longest first.
  std::vector<AxisList> orders_of_b() {
    AxisList nearest = axes_of(Side::B);
    std::ranges::sort(nearest, {}, [&](int axis) { return std::abs(schedule_.op.axes[axis].strides[kB]); });
    AxisList longest = nearest;
    std::ranges::stable_sort(longest, std::greater{}, [&](int axis) { return schedule_.block[axis]; });
    if (longest == nearest) return {nearest};
    return {nearest, longest};
  }

  int registers(TileShape shape) const {
    return registers_for(shape, kind_, schedule_.op.types.sum, schedule_.b_in_lanes());
  }

  /// By how much, up to `most` times, one size of the shape can grow and still fit.
  int room_for(TileShape shape, int TileShape::* size, int most) const {
    const int for_one = registers(shape);
    shape.*size *= 2;
    return std::clamp(
        1 + (machine_.facts().vector_registers - for_one) / std::max(registers(shape) - for_one, 1), 1, most);
  }

  /// Takes the axes whole while they fit, and then part of one. Returns the indices taken.
  int fill(const AxisList& axes, int room) {
    int taken = 1;
    for (const int axis : axes) {
      const int64_t extent = schedule_.block[axis];
      const int64_t size = ceil_div(extent, ceil_div(extent, room / taken));
      schedule_.tile[axis] = size;
      taken *= static_cast<int>(size);
      if (size < extent) break;
    }
    return taken;
  }

  bool build(const Extents& before, int vectors, int rows, const AxisList& b_axes) {
    const int lane_loop = schedule_.lanes.front();
    TileShape shape;
    std::ranges::fill(schedule_.tile, 1);
    schedule_.tile[lane_loop] = vectors * lanes_;
    (lane_side() == Side::A ? shape.a_vectors : shape.groups) = vectors;
    if (keeps_sums_) {
      if (lane_side() == Side::Sum && schedule_.tile[lane_loop] != before[lane_loop]) return false;
      for (const int axis : axes_of(Side::Sum)) {
        shape.groups *= static_cast<int>(schedule_.tile[axis] = before[axis]);
      }
    }
    shape.a_vectors *= fill(axes_of(Side::A), rows);
    if (registers(shape) > machine_.facts().vector_registers) return false;
    shape.b_values = fill(b_axes, room_for(shape, &TileShape::b_values, machine_.facts().most_tile_rows));
    hide_latency(shape);
    return true;
  }

  /// Adds independent sums until the FMA pipes are full.
  void hide_latency(TileShape shape) {
    const int64_t wanted = int64_t{machine_.facts().fma_pipes} * machine_.facts().fma_latency;
    const auto lacking =
        static_cast<int>(ceil_div(wanted, int64_t{shape.groups} * shape.a_vectors * shape.b_values));
    const int room = room_for(shape, &TileShape::groups, lacking);
    const AxisList& sums = axes_of(Side::Sum);
    if (!keeps_sums_ && !sums.empty() && schedule_.terms >= kTermsForPartialSums) {
      fill(sums, room);
    } else if (schedule_.terms > 1) {
      fill(axes_of(Side::Batch), room);
    }
  }

  Schedule& schedule_;
  const Machine& machine_;
  int64_t lanes_;
  bool keeps_sums_;
  bool is_quick_;
  Kernel::Kind kind_;
  /// Innermost first, without the lanes.
  std::array<AxisList, 4> axes_by_side_;
};

/// The copy generator picks its own tile, about a line each way. The cost model must see it too.
void mirror_copy_tile(Schedule& schedule) {
  for (const AxisList& order : schedule.memory_orders) {
    if (!order.empty()) schedule.tile[order.front()] = kCacheLineBytes / element_bytes(schedule.op.types.sum);
  }
}

}  // namespace

double choose_tile(Schedule& schedule, const Machine& machine, TileChoice choice,
                   const std::function<double(const Schedule&)>& cost) {
  if (!schedule.op.has_tiles()) mirror_copy_tile(schedule);
  if (schedule.lanes.empty()) return cost(schedule);
  return TileSearch(schedule, machine, choice).run(cost);
}

}  // namespace mlc
