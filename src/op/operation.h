// All that the planner knows of an einsum's step. A matrix product has three axes, a copy no sum, and a
// permutation is a copy whose strides differ in order. Shapes, layouts, diagonals and broadcasts are all
// strides by now.

#pragma once

#include <cstdint>
#include <vector>

#include "kernel/kernel.h"

namespace mlc {

/// An index of a strided operation. Its strides, in elements, tell its kind: it is summed over (k) if it does
/// not move C, and is otherwise an m, n or batch axis as it moves A, B or both.
struct Axis {
  int64_t extent = 1;
  PerOperand<int64_t> strides{};
  /// Axes are fused only within a family. Each loop that a user's schedule names has its own.
  int family = 0;

  bool moves(Operand operand) const { return strides[operand] != 0; }
  bool is_sum() const { return !moves(kC); }
  auto operator<=>(const Axis&) const = default;
};

/// Indices into Operation::axes.
using AxisList = std::vector<int>;

inline AxisList reversed(const AxisList& axes) { return {axes.rbegin(), axes.rend()}; }

/// C = the touches, around the sum over the k axes of the product of the inputs. No extent is 0.
struct Operation {
  ElementTypes types;
  /// 2 for A * B, 1 for A alone, and 0 where there is nothing to add.
  int input_count = 2;
  std::vector<Axis> axes;
  Touches touches;
  /// Where a tensor is one slice of many, the bytes of them all, which tell how far from the core it lies.
  PerOperand<int64_t> whole_bytes{};
  /// The slices that it runs for, which tell how much planning it is worth.
  int64_t repeats = 1;
  /// The inputs that are the same in every run, and so can be packed ahead of all runs.
  std::array<bool, 2> constant{};

  Kernel::Kind kind() const;
  /// Whether it runs in register tiles of sums, rather than as a copy.
  bool has_tiles() const { return mlc::has_tiles(kind()); }
  bool has(Operand operand) const { return operand == kC || operand < input_count; }
  /// The distinct elements of a tensor. Counts are doubles wherever a product of extents could overflow.
  double elements(Operand operand) const;
  double bytes(Operand operand) const { return elements(operand) * types.bytes(operand); }
  /// The terms of each sum.
  double terms() const;
  /// The axes that move a tensor, by ascending distance in its memory.
  AxisList memory_order(Operand operand) const;

  auto operator<=>(const Operation&) const = default;
};

/// Drops axes of extent 1, and fuses axes that continue one another in every tensor. `members`, if given,
/// receives for each axis that is left those that it was made from, outermost first.
Operation fuse_axes(Operation operation, std::vector<AxisList>* members = nullptr);

Operation swap_inputs(Operation operation);

}  // namespace mlc
