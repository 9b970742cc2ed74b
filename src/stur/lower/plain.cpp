#include "stur/lower/plain.h"

#include <algorithm>
#include <array>

#include "stur/lower/estimate.h"
#include "stur/sets/count.h"

namespace mlc::stur {
namespace {

constexpr int64_t kGpuBlockThreads = 128;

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
  const Exprs accesses = lowering.accesses_of(nest);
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

bool can_overwrite(const Nest& nest, const Names& order) {
  return nest.is_exact() && (nest.region.is_independent(nest.summed) ||
                             nest.region.is_independent(except(nest.spatial, leading_spatial(nest, order))));
}

ir::Body lower_plainly(const Lowering& lowering, Nest nest, const Names& order) {
  sort_factors(nest, order);
  // Scanned apart, the outer loops meet no element that lacks terms, and that the nest must not clear.
  const Names outer = nest.overwrites ? leading_spatial(nest, order) : Names();
  return tighten_bounds(lowering.top().loops(nest.region, outer, [&](const Scope& scope) {
    return scope.loops(nest.region, except(order, outer), lowering.update(nest),
                       except(nest.summed, names_in(nest.target)));
  }));
}

ir::Body lower_for_gpu(const Lowering& lowering, const Nest& nest, const Names& order, bool may_reorder) {
  Names bound = leading_spatial(nest, order);
  if (bound.empty()) {
    return {ir::For{"only.block", 0, 1, ir::LoopKind::BlockX, false, lower_plainly(lowering, nest, order)}};
  }
  // A grid has three axes. Threads take the target's last, so that their accesses coalesce.
  if (bound.size() > 3 && may_reorder) bound[2] = bound.back();
  bound.resize(std::min<size_t>(bound.size(), 3));
  const std::string lane = bound.back();
  bound.back() = Tiling::tile_of(lane);
  const Nest tiled = Tiling(nest.region, {{lane, kGpuBlockThreads}}).apply(nest);
  ir::Body body = lower_plainly(lowering, tiled, joined(joined(bound, {lane}), order));
  constexpr std::array kGrid = {ir::LoopKind::BlockX, ir::LoopKind::BlockY, ir::LoopKind::BlockZ};
  for (size_t axis = 0; axis < bound.size(); ++axis) body = marked(std::move(body), bound[axis], kGrid[axis]);
  return marked(std::move(body), lane, ir::LoopKind::ThreadX);
}

}  // namespace mlc::stur
