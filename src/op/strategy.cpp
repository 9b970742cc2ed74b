#include "op/strategy.h"

#include <cstdlib>
#include <numeric>
#include <tuple>

#include "support/buffer.h"

namespace mlc {
namespace {

/// Lanes this many vectors long waste too little to gain from a further axis.
constexpr int64_t kAmpleVectors = 16;
/// Packing an input that could be read in place needs at least this many uses of each element to pay.
constexpr double kReuseForPacking = 48;
constexpr double kNarrowExtent = 256;

Side own_side(const Axis& axis) {
  if (axis.is_sum()) return Side::Sum;
  if (!axis.moves(kB)) return Side::A;
  return axis.moves(kA) ? Side::Batch : Side::B;
}

void add_prefixes(const Operation& op, const AxisList& order, int64_t lanes, std::vector<AxisList>& groups) {
  AxisList prefix;
  prefix.reserve(order.size());
  int64_t length = 1;
  for (const int axis : order) {
    prefix.push_back(axis);
    if (std::ranges::find(groups, prefix) == groups.end()) groups.push_back(prefix);
    length *= std::min(op.axes[axis].extent, kAmpleVectors * lanes);
    const bool fills_vectors = length >= kAmpleVectors / 4 * lanes && length % lanes == 0;
    if (length >= kAmpleVectors * lanes || fills_vectors) return;
  }
}

AxisList on_side(const Operation& op, AxisList axes, Side side) {
  std::erase_if(axes, [&](int axis) { return own_side(op.axes[axis]) != side; });
  return axes;
}

std::vector<AxisList> lane_groups(const Operation& op, const Machine& machine) {
  const int64_t lanes = machine.lanes(op.types.sum);
  std::vector<AxisList> groups;
  // Lanes in C's own order may cross from an m to an n axis: both inputs are then repeated to match.
  const AxisList output_order = op.memory_order(kC);
  add_prefixes(op, output_order, lanes, groups);
  for (const Side side : {Side::A, Side::B, Side::Batch}) {
    add_prefixes(op, on_side(op, output_order, side), lanes, groups);
  }
  for (const Operand input : {kA, kB}) {
    const AxisList order = op.memory_order(input);
    if (!order.empty()) add_prefixes(op, on_side(op, order, own_side(op.axes[order.front()])), lanes, groups);
  }
  // The innermost axes may all be short.
  if (!op.axes.empty()) {
    const auto longest =
        static_cast<int>(std::ranges::max_element(op.axes, {}, &Axis::extent) - op.axes.begin());
    add_prefixes(op, {longest}, lanes, groups);
  }
  if (groups.empty()) groups.emplace_back();
  return groups;
}

Side side_of_lanes(const Operation& op, const AxisList& lanes) {
  const Side first = own_side(op.axes[lanes.front()]);
  return std::ranges::all_of(lanes, [&](int axis) { return own_side(op.axes[axis]) == first; }) ? first
                                                                                                : Side::Batch;
}

Strategy with_lanes(const Operation& op, const AxisList& lanes) {
  Strategy strategy;
  strategy.swapped = !lanes.empty() && side_of_lanes(op, lanes) == Side::B;
  strategy.op = strategy.swapped ? swap_inputs(op) : op;
  strategy.lanes = lanes;
  strategy.terms = op.terms();
  strategy.roles.reserve(op.axes.size());
  for (const Axis& axis : strategy.op.axes) {
    strategy.roles.push_back({own_side(axis), false, {axis.moves(kA), axis.moves(kB), axis.moves(kC)}});
  }
  for (const int axis : lanes) {
    const Side side = side_of_lanes(strategy.op, lanes);
    strategy.roles[axis] = {side, true, {true, side != Side::A && op.input_count == 2, side != Side::Sum}};
  }
  for (const Operand operand : kOperands) {
    strategy.bytes[operand] = strategy.op.bytes(operand);
    strategy.memory_orders[operand] = strategy.op.memory_order(operand);
    strategy.buffered[operand] = !strategy.has_lanes_in_place(operand);
  }
  strategy.prefers_staging = strategy.buffered[kC];
  strategy.is_narrow = std::min(strategy.reuse(kA), strategy.reuse(kB)) <= kNarrowExtent;
  return strategy;
}

bool has_side(const Strategy& strategy, Side side) {
  return std::ranges::count(strategy.roles, side, &Strategy::Role::side) > 0;
}

/// Where tiles share inputs, the held input's loops go innermost. Otherwise, and within a side, the loops
/// follow the largest tensor through memory.
void order_loops(Strategy& strategy) {
  const Operation& op = strategy.op;
  const bool tiles_share = has_side(strategy, Side::A) && has_side(strategy, Side::B) && op.terms() >= 4;
  const Side held_side = strategy.held == kA ? Side::A : Side::B;
  const auto rank = [&](int axis) {
    const Side side = strategy.side_of(axis);
    if (side == Side::Sum) return 3;
    if (!tiles_share || side == Side::Batch) return 0;
    return side == held_side ? 2 : 1;
  };
  PerOperand<Operand> by_weight = {kC, kA, kB};
  if (!op.has_tiles() && strategy.held == kA) std::swap(by_weight[0], by_weight[1]);
  std::ranges::stable_sort(by_weight, std::greater{}, [&](Operand operand) {
    return strategy.bytes[operand] * (strategy.buffered[operand] ? 1e-3 : 1);
  });
  const auto key = [&](int axis) {
    const auto distance = [&](int place) { return -std::abs(op.axes[axis].strides[by_weight[place]]); };
    const bool is_dot_loop = rank(axis) == 3 && strategy.is_lane_loop(axis);
    return std::tuple(rank(axis), is_dot_loop, distance(0), distance(1), distance(2), axis);
  };

  strategy.loop_order.resize(op.axes.size());
  std::iota(strategy.loop_order.begin(), strategy.loop_order.end(), 0);
  std::erase_if(strategy.loop_order,
                [&](int axis) { return strategy.is_lane_axis(axis) && !strategy.is_lane_loop(axis); });
  std::ranges::sort(strategy.loop_order, {}, key);
}

/// Whether a buffer that the lanes do not demand might still pay.
bool may_gain_from_buffer(const Strategy& strategy, Operand operand, const Machine& machine) {
  const Operation& op = strategy.op;
  if (strategy.buffered[operand] || !op.has_tiles()) return false;
  if (operand == kC) {
    // Staging joins short rows into whole lines, which can be streamed.
    int64_t row_bytes = element_bytes(op.types.sum);
    for (const int axis : strategy.lanes) row_bytes *= op.axes[axis].extent;
    return op.bytes(kC) > static_cast<double>(machine.caches.l2) && row_bytes % kCacheLineBytes != 0;
  }

  return op.input_count == 2 && strategy.reuse(operand) >= kReuseForPacking &&
         4 * op.bytes(operand) > static_cast<double>(machine.caches.l1);
}

}  // namespace

bool Strategy::has_lanes_in_place(Operand operand) const {
  int64_t stride = 1;
  for (const int axis : lanes) {
    if (spans(operand, axis) && op.axes[axis].strides[operand] != stride) return false;
    stride *= op.axes[axis].extent;
  }
  return true;
}

std::vector<Strategy> plain_strategies(const Operation& op, const Machine& machine) {
  std::vector<Strategy> strategies;
  for (const AxisList& lanes : op.has_tiles() ? lane_groups(op, machine) : std::vector<AxisList>(1)) {
    order_loops(strategies.emplace_back(with_lanes(op, lanes)));
  }
  return strategies;
}

std::vector<Strategy> variants_of(const Strategy& plain, const Machine& machine) {
  std::vector<Strategy> variants = {plain};
  const auto double_with = [&](const auto& change) {
    variants.reserve(2 * variants.size());
    for (size_t index = 0, count = variants.size(); index < count; ++index) {
      change(variants.emplace_back(variants[index]));
    }
  };
  for (const Operand operand : kOperands) {
    if (may_gain_from_buffer(plain, operand, machine)) {
      double_with([&](Strategy& variant) {
        variant.buffered[operand] = true;
        variant.prefers_staging = variant.buffered[kC];
      });
    }
  }
  if (has_side(plain, Side::A) || has_side(plain, Side::B)) {
    double_with([](Strategy& variant) { variant.held = kA; });
  }
  for (Strategy& variant : variants) order_loops(variant);
  return variants;
}

}  // namespace mlc
