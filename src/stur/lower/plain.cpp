#include "stur/lower/plain.h"

#include <algorithm>
#include <array>

#include "loops/jit/dense_contraction.h"
#include "stur/sets/count.h"
#include "support/buffer.h"

namespace mlc::stur {
namespace {

constexpr int64_t kGpuBlockThreads = 128;

Exprs accesses_of(const Lowering& lowering, const Nest& nest) {
  Exprs accesses = loads_in(nest.factors);
  accesses.push_back(lowering.target_of(nest));
  return accesses;
}

/// Rough cycles for each point, with this variable innermost.
double cost_as_innermost(const Lowering& lowering, const Nest& nest, const std::string& variable) {
  const double run = std::max(nest.run_of(variable), 1.0);
  const double lanes = std::min(run, static_cast<double>(lowering.lanes()));
  const auto cost_of = [&](const Expr& access) {
    const auto stride = lowering.stride(access, variable);
    if (stride == 0) return 0.0;
    if (stride == 1 || stride == -1) return (stride == 1 ? 1 : 2) / lanes;
    return stride && std::abs(*stride) < lowering.lanes() ? 1.0 : 2.0;
  };
  double cost = (has(nest.summed, variable) ? 12 : 4) / run + 2 * cost_of(lowering.target_of(nest));
  for (const Expr& load : loads_in(nest.factors)) cost += cost_of(load);
  return cost;
}

/// Factors that change least come first, so that the JIT and C++ compilers can hoist their product.
void sort_factors(Nest& nest, const Names& order) {
  std::ranges::stable_sort(nest.factors, {}, [&](const Expr& factor) {
    const Names used = common(order, names_in({factor}));
    return used.empty() ? -1 : std::ranges::find(order, used.back()) - order.begin();
  });
}

/// The spatial variables that come before any summed one.
Names leading_spatial(const Nest& nest, const Names& order) {
  return {order.begin(), std::ranges::find_first_of(order, nest.summed)};
}

/// Whether the passes of an innermost loop each have their own element, or all have the same.
bool can_vectorize(const Nest& nest, const std::string& variable) {
  return !has(names_in(nest.target), variable) || std::ranges::any_of(nest.target, [&](const Expr& index) {
    return slope(index, variable).value_or(0) != 0;
  });
}

/// A nest that overwrites clears each element as late as it can, so that it is still in the cache for the
/// sum.
ir::Body serial_loops(const Lowering& lowering, const Nest& nest, const Names& order) {
  if (!nest.overwrites || nest.summed.empty()) {
    const Names reductions = except(nest.summed, names_in(nest.target));
    return tighten_bounds(lowering.top().loops(nest.region, order, lowering.update(nest), reductions));
  }
  const Names outer = leading_spatial(nest, order);
  const Names inner = except(order, outer);
  return lowering.top().loops(nest.region, outer, [&](const Scope& scope) {
    return scope.loops(nest.region, except(inner, nest.summed), Lowering::clear(lowering.target_of(nest))) +
           scope.loops(nest.region, inner, lowering.update(nest), nest.summed);
  });
}

/// A variable along which some access is contiguous, while the innermost loop jumps through it.
std::optional<std::string> transposed_variable(const Lowering& lowering, const Nest& nest,
                                               const Names& order) {
  for (const Expr& access : accesses_of(lowering, nest)) {
    if (std::abs(lowering.stride(access, order.back()).value_or(0)) <
        4 * lowering.elements_in(kCacheLineBytes))
      continue;
    for (const std::string& variable : order) {
      if (lowering.stride(access, variable) == 1) return variable;
    }
  }
  return std::nullopt;
}

/// Takes out of a transposing copy the square blocks that lie wholly within it, for the engine, which
/// transposes in registers.
ir::Body take_transposed_blocks(const Lowering& lowering, Nest& nest, const Names& outer,
                                const Names& offsets) {
  const int64_t side = lowering.elements_in(kCacheLineBytes) *
                       std::clamp<int64_t>(lowering.options.machine.caches().l1 / 4096, 1, 8);
  const auto is_short = [&](const std::string& variable) {
    return nest.run_of(variable) < static_cast<double>(2 * side);
  };
  if (!nest.overwrites || std::ranges::any_of(offsets, is_short)) return {};
  const Tiling blocks(nest.region, {{offsets[0], side}, {offsets[1], side}});
  const Nest blocked = blocks.apply(nest);
  ir::Body block = lowering.top().loops(blocks.box(offsets), offsets, lowering.update(blocked));
  ir::For& outermost = *block.front().as<ir::For>();
  if (!jit::match_dense_contraction(outermost, lowering.arrays)) return {};
  outermost.kind = ir::LoopKind::Contraction;
  const Region full = blocks.full_tiles(blocked.region, offsets);
  nest.region = nest.region - blocks.points_of(full);
  return threaded(lowering.top().loops(full, outer, block), outer);
}

/// Tiles of a cache line each way use every line as soon as it arrives.
ir::Body lower_transposing(const Lowering& lowering, Nest nest, const Names& order,
                           const std::string& across) {
  const Names offsets = {across, order.back()};
  const Names outer = joined(except(order, offsets), Tiling::tiles_of(offsets));
  const ir::Body blocks = take_transposed_blocks(lowering, nest, outer, offsets);
  const int64_t line = lowering.elements_in(kCacheLineBytes);
  const Tiling tiles(nest.region, {{across, line}, {order.back(), line}});
  return blocks + lower_plainly(lowering, tiles.apply(nest), joined(outer, offsets));
}

}  // namespace

Names order_loops(const Lowering& lowering, const Nest& nest, const Names& fixed) {
  const Names first = common(fixed, nest.variables());
  Names rest = except(nest.variables(), first);
  if (rest.size() < 2) return joined(first, rest);

  std::map<std::string, double> costs;
  for (const std::string& variable : rest) costs[variable] = cost_as_innermost(lowering, nest, variable);
  const std::string innermost =
      std::ranges::min(rest, {}, [&](const std::string& variable) { return costs[variable]; });
  std::erase(rest, innermost);
  const Exprs accesses = accesses_of(lowering, nest);
  std::ranges::stable_sort(rest, std::greater(), [&](const std::string& variable) {
    double distance = 0;
    for (const Expr& access : accesses) {
      distance += std::abs(static_cast<double>(lowering.stride(access, variable).value_or(1 << 20)));
    }
    // Without a sum, the order of the target is the one that matters most.
    return std::pair(has(nest.spatial, variable), nest.summed.empty() ? 0 : distance);
  });
  return joined(joined(first, rest), {innermost});
}

ir::Body lower_plainly(const Lowering& lowering, Nest nest, const Names& order) {
  sort_factors(nest, order);
  ir::Body body = serial_loops(lowering, nest, order);
  if (lowering.options.backend != Backend::Jit || order.empty()) return body;
  if (can_vectorize(nest, order.back()))
    body = marked(std::move(body), order.back(), ir::LoopKind::Vectorized);

  // Threads start anew in each pass of the summed loops outside theirs.
  const auto first = std::ranges::find_first_of(order, nest.spatial);
  const double starts = count_points(nest.region, Names(order.begin(), first));
  if (first == order.end() || !lowering.is_large(nest.points() / starts)) return body;
  return threaded(std::move(body), leading_spatial(nest, Names(first, order.end())));
}

ir::Body lower_pointwise(const Lowering& lowering, const Nest& nest) {
  const Names order = order_loops(lowering, nest, {});
  if (order.empty() || !lowering.is_large(nest.points())) return lower_plainly(lowering, nest, order);
  const std::string& inner = order.back();
  if (order.size() == 1) {
    const Tiling blocks(nest.region,
                        {{inner, lowering.elements_in(lowering.options.machine.caches().l1) / 2}});
    return lower_plainly(lowering, blocks.apply(nest), {Tiling::tile_of(inner), inner});
  }
  const auto across = transposed_variable(lowering, nest, order);
  if (!across) return lower_plainly(lowering, nest, order);
  return lower_transposing(lowering, nest, order, *across);
}

ir::Body lower_for_gpu(const Lowering& lowering, const Nest& nest, const Names& fixed) {
  const Names order = joined(common(fixed, nest.variables()), nest.variables());
  Names bound = leading_spatial(nest, order);
  if (bound.empty()) {
    return {ir::For{"only.block", 0, 1, ir::LoopKind::BlockX, false, serial_loops(lowering, nest, order)}};
  }
  // A grid has three axes. Threads take the target's last, so that their accesses coalesce.
  if (bound.size() > 3 && fixed.empty()) bound[2] = bound.back();
  bound.resize(std::min<size_t>(bound.size(), 3));
  const std::string lane = bound.back();
  bound.back() = Tiling::tile_of(lane);
  const Nest tiled = Tiling(nest.region, {{lane, kGpuBlockThreads}}).apply(nest);
  ir::Body body = serial_loops(lowering, tiled, joined(joined(bound, {lane}), order));
  constexpr std::array kGrid = {ir::LoopKind::BlockX, ir::LoopKind::BlockY, ir::LoopKind::BlockZ};
  for (size_t axis = 0; axis < bound.size(); ++axis) body = marked(std::move(body), bound[axis], kGrid[axis]);
  return marked(std::move(body), lane, ir::LoopKind::ThreadX);
}

ir::Body lower_as_written(const Lowering& lowering, const Nest& nest, const Names& fixed) {
  const Names order = joined(common(fixed, nest.variables()), nest.variables());
  const Names reductions = except(nest.summed, names_in(nest.target));
  return tighten_bounds(
      lowering.top().loops(nest.region, order, lowering.update_from_zero(nest), reductions));
}

}  // namespace mlc::stur
