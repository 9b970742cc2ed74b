// The buffer of a shared or prepacked input is an array of packed blocks, in the order of the loops. So to
// the walk over blocks it is a tensor like any other, with other strides. Smaller last panels use the same
// places as full ones.

#include "op/lower/panel_loops.h"

#include "op/lower/block_layout.h"
#include "op/model/block_counts.h"
#include "op/model/traffic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// A list of slabs ends in the next block. After the last block of a loop that lies elsewhere, which is worth
/// a list of its own if the loop is short.
std::optional<int> axis_that_often_wraps(const Nest& nest, const Machine& machine) {
  constexpr int64_t kMostBlocks = 8;
  const std::optional<int> axis = nest.innermost_block_axis();
  if (!axis || nest.panel_extent(*axis) > kMostBlocks * nest.block[*axis]) return std::nullopt;
  // There are variants only for an edge that ends the whole sum, not one panel of it.
  if (nest.op.axes[*axis].is_sum() && nest.panel_count(*axis) > 1) return std::nullopt;
  return std::ranges::count(plan_traffic(nest, machine).transfers, Transfer::PrefetchedBySlab) > 0
             ? axis
             : std::nullopt;
}

AxisList edge_axes_of(const Nest& nest, const Machine& machine) {
  // Each edge doubles the variants.
  constexpr int kMostRaggedAxesToMark = 2;
  const std::optional<int> wrapping = BlockCounts(nest).ragged_axes <= kMostRaggedAxesToMark
                                          ? axis_that_often_wraps(nest, machine)
                                          : std::nullopt;
  AxisList axes = nest.axis_order();
  std::erase_if(
      axes, [&](int axis) { return nest.op.axes[axis].extent % nest.block[axis] == 0 && axis != wrapping; });
  return axes;
}

/// Innermost first.
AxisList axes_of_buffer(const Nest& nest, Operand input) {
  AxisList axes = nest.axis_order();
  std::erase_if(axes, [&](int axis) { return !nest.roles.spans(input, axis); });
  std::ranges::stable_sort(axes, {}, [&](int axis) { return nest.level_of(axis); });
  return reversed(axes);
}

}  // namespace

PanelLoops::PanelLoops(const Nest& nest, const Machine& machine) : edge_axes(edge_axes_of(nest, machine)) {
  const BlockStrides in_tensors = block_strides_of(nest);
  BlockStrides strides = in_tensors;
  for (const Operand input : {kA, kB}) {
    if (!nest.has_common_buffer(input)) continue;
    int64_t& bytes = (nest.shared[input] ? shared_bytes : prepacked_bytes)[input];
    // Padding can make a smaller block the larger one.
    for (unsigned edges = 0; edges < 1U << edge_axes.size(); ++edges) {
      bytes = std::max(bytes, BlockLayout(nest, extents_at(nest, edges), machine).buffer_bytes(input));
    }
    bytes = padded_for_sharing(bytes);
    for (const int axis : axes_of_buffer(nest, input)) {
      strides[axis][input] = bytes;
      const int64_t extent = nest.shared[input] ? nest.panel_extent(axis) : nest.op.axes[axis].extent;
      bytes = checked_multiply(bytes, ceil_div(extent, nest.block[axis]));
    }
  }
  const auto packing_of = [&](Operand input, const Extents& extents) {
    BlockNest packing;
    for (const int axis : reversed(axes_of_buffer(nest, input))) {
      BlockLoop loop = block_loop(nest, axis, extents[axis], edge_axes);
      loop.byte_strides = {in_tensors[axis][input], 0, strides[axis][input]};
      packing.add_innermost(loop);
    }
    return packing;
  };
  Extents all(nest.block.size());
  std::ranges::transform(nest.op.axes, all.begin(), &Axis::extent);
  for (const Operand input : {kA, kB}) {
    if (nest.prepacked[input]) prepacking[input] = packing_of(input, all);
  }

  std::vector<Extents> extents_by_edges = {nest.panel_extents()};
  for (const int axis : nest.axis_order()) {
    BlockLoop loop{nest.panel_count(axis), in_tensors[axis]};
    if (loop.count == 1) continue;
    for (const Operand input : {kA, kB}) {
      if (nest.prepacked[input]) loop.byte_strides[input] = strides[axis][input];
    }
    for (int64_t& stride : loop.byte_strides) stride *= nest.panel_extent(axis) / nest.block[axis];
    if (const int64_t rest = nest.op.axes[axis].extent % nest.panel_extent(axis); rest != 0) {
      loop.edge_bit = static_cast<unsigned>(extents_by_edges.size());
      for (unsigned edges = 0; edges < loop.edge_bit; ++edges) {
        extents_by_edges.emplace_back(Extents(extents_by_edges[edges]))[axis] = rest;
      }
    }
    (nest.op.axes[axis].is_sum() ? sums : results).add_innermost(loop);
  }

  for (const Extents& extents : extents_by_edges) {
    Panel& panel = kinds.emplace_back(Panel{BlockLoops(nest, extents, strides, edge_axes)});
    for (const Operand input : {kA, kB}) {
      if (nest.shared[input]) panel.packing[input] = packing_of(input, extents);
    }
  }
  if (results.count > 1 || sums.count > 1) uncut_.emplace(nest, all, in_tensors, edge_axes);
}

Extents PanelLoops::extents_at(const Nest& nest, unsigned edges) const {
  Extents extents = nest.block;
  for (size_t bit = 0; bit < edge_axes.size(); ++bit) {
    const int axis = edge_axes[bit];
    if ((edges >> bit & 1) != 0) extents[axis] = (nest.op.axes[axis].extent - 1) % nest.block[axis] + 1;
  }
  return extents;
}

}  // namespace mlc
