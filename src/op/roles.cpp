#include "op/roles.h"

#include "support/arithmetic.h"

namespace mlc {
namespace {

constexpr double kNarrowExtent = 256;
/// With fewer uses of each element, reading a prepacked input from memory takes longer than widening it.
constexpr double kLeastReuseOfWidened = 32;

Side side_of_lanes(const Operation& op, const AxisList& lanes) {
  const Side first = own_side(op.axes[lanes.front()]);
  const auto is_alike = [&](int axis) { return own_side(op.axes[axis]) == first; };
  return std::ranges::all_of(lanes, is_alike) ? first : Side::Batch;
}

}  // namespace

Side own_side(const Axis& axis) {
  if (axis.is_sum()) return Side::Sum;
  if (!axis.moves(kB)) return Side::A;
  return axis.moves(kA) ? Side::Batch : Side::B;
}

Roles::Roles(const Operation& operation, AxisList lane_axes)
    : lanes(std::move(lane_axes)),
      swapped(!lanes.empty() && side_of_lanes(operation, lanes) == Side::B),
      op(swapped ? swap_inputs(operation) : operation),
      terms(op.terms()) {
  axes_.reserve(op.axes.size());
  for (const Axis& axis : op.axes) {
    axes_.push_back({own_side(axis), false, {axis.moves(kA), axis.moves(kB), axis.moves(kC)}});
  }
  for (const int axis : lanes) {
    const Side side = side_of_lanes(op, lanes);
    axes_[axis] = {side, true, {true, side != Side::A && op.has(kB), side != Side::Sum}};
  }
  for (const Operand operand : kOperands) {
    elements[operand] = op.elements(operand);
    bytes[operand] = op.bytes(operand);
    memory_orders[operand] = op.memory_order(operand);
  }
  is_narrow = std::min(reuse(kA), reuse(kB)) <= kNarrowExtent;
}

DType Roles::buffer_type(Operand operand) const {
  const DType stored = op.types.stored[operand];
  const bool is_in_vectors = operand == kA || b_in_lanes();
  if (can_prepack(operand) && is_in_vectors && reuse(operand) < kLeastReuseOfWidened) return stored;
  // A real B stays real, which halves the work.
  return operand == kB && !is_complex(stored) ? facts_of(op.types.sum).part : op.types.sum;
}

int64_t Roles::lane_length() const {
  int64_t length = 1;
  for (const int axis : lanes) length *= std::min(op.axes[axis].extent, kMaxSize / length);
  return length;
}

bool Roles::has_lanes_in_place(Operand operand) const {
  int64_t stride = 1;
  for (const int axis : lanes) {
    if (spans(operand, axis) && op.axes[axis].strides[operand] != stride) return false;
    stride *= op.axes[axis].extent;
  }
  return true;
}

}  // namespace mlc
