#pragma once

#include <algorithm>
#include <vector>

#include "op/machine.h"
#include "op/operation.h"

namespace mlc {

/// The side of a register tile that an axis extends.
enum class Side : uint8_t { A, B, Batch, Sum };

/// How an operation meets the vector registers and the caches, whatever the sizes of its blocks.
struct Strategy {
  /// With its inputs swapped, if need be, so that A moves along the lanes.
  Operation op;
  bool swapped = false;
  /// The axes whose indices, fused, fill the lanes; innermost first. Kernels see one loop, named by the
  /// first.
  AxisList lanes;
  /// Whether each block of an input is packed into a buffer, and each block of C staged in one.
  PerOperand<bool> buffered{};
  /// Whether C is staged even where the sum is short.
  bool prefers_staging = false;
  /// Whether C has few rows or columns. Holding an input then saves little, so a staged block of C finishes
  /// its whole sum before the next begins.
  bool is_narrow = false;
  /// The input whose block stays in the cache while the other sweeps past it. A copy that holds A
  /// follows its order, and otherwise that of C.
  Operand held = kB;
  /// The loops of a kernel, outermost first; sums come last. Axes fused into the first of the lanes are left
  /// out.
  AxisList loop_order;
  PerOperand<AxisList> memory_orders;
  /// What the cost model asks again and again, worked out once.
  struct Role {
    /// Lanes that cross from an m to an n axis count as batch.
    Side side = Side::A;
    bool in_lanes = false;
    PerOperand<bool> spans{};
  };
  std::vector<Role> roles;
  PerOperand<double> bytes{};
  double terms = 1;

  Operand swept() const { return held == kA ? kB : kA; }
  bool is_lane_axis(int axis) const { return roles[axis].in_lanes; }
  bool is_lane_loop(int axis) const { return !lanes.empty() && lanes.front() == axis; }
  bool b_in_lanes() const {
    return !lanes.empty() && side_of(lanes.front()) != Side::A && op.input_count == 2;
  }
  Side side_of(int axis) const { return roles[axis].side; }
  /// Whether a kernel's view of the tensor moves along the axis. Packing repeats an input along lanes that it
  /// lacks.
  bool spans(Operand operand, int axis) const { return roles[axis].spans[operand]; }
  double resident_bytes(Operand operand) const {
    return std::max(bytes[operand], static_cast<double>(op.whole_bytes[operand]));
  }
  /// How many results each element of an input goes into.
  double reuse(Operand input) const { return bytes[kC] * terms / bytes[input]; }
  bool lanes_are_summed() const { return !lanes.empty() && side_of(lanes.front()) == Side::Sum; }
  /// Whether the tensor's memory already holds the lanes side by side.
  bool has_lanes_in_place(Operand operand) const;
};

/// One strategy for each choice of lanes worth estimating, with no buffer but those that the lanes demand.
std::vector<Strategy> plain_strategies(const Operation& op, const Machine& machine);

/// The strategy itself, and those with its lanes but further buffers or the other input held.
std::vector<Strategy> variants_of(const Strategy& plain, const Machine& machine);

}  // namespace mlc
