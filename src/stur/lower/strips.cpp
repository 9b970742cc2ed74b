#include "stur/lower/strips.h"

#include <algorithm>

#include "stur/sets/count.h"
#include "support/arithmetic.h"

namespace mlc::stur {
namespace {

/// A matrix that is read once is better read along whole rows, unless this few of them are read side by side.
constexpr double kMostStreams = 32;

bool suits_strips(const Lowering& lowering, const Nest& nest, const std::string& lane, bool spans_rows) {
  const double terms = nest.points() / count_points(nest.region, nest.spatial);
  return lowering.stride(lowering.target_of(nest), lane) == 1 &&
         std::ranges::all_of(loads_in(nest.factors), [&](const Expr& load) {
           const auto stride = lowering.stride(load, lane);
           const bool is_read_once = load.operands().size() == nest.variables().size() &&
                                     except(nest.variables(), names_in({load})).empty();
           // A single strip would leave nothing for other threads.
           const bool is_streamed = terms <= kMostStreams || (spans_rows && nest.spatial.size() > 1);
           return stride == 0 || (stride == 1 && (!is_read_once || is_streamed));
         });
}

}  // namespace

Nest skewed(Nest nest) {
  for (const std::string& variable : Names(nest.summed)) {
    const Nest straight = nest;
    const Expr next = Expr::variable(variable + ".skewed");
    for (const Expr& load : loads_in(straight.factors)) {
      for (const Expr& index : load.operands()) {
        if (common(names_in({index}), nest.spatial).empty() || !nest.region.universe().is_affine(index))
          continue;
        const auto value = solve_for(variable, equal(index, next));
        if (!value) continue;
        Nest candidate = straight.substitute(
            {{variable, ir::substitute(*value->begin, {{next.name(), Expr::variable(variable)}})}});
        if (candidate.region.interval_of(variable).size() < nest.region.interval_of(variable).size())
          nest = std::move(candidate);
      }
    }
  }
  return nest;
}

std::optional<ir::Body> lower_in_strips(const Lowering& lowering, const Nest& nest) {
  if (nest.spatial.empty()) return std::nullopt;
  const std::string& lane = nest.spatial.back();
  // Enough sums to hide the latency of an FMA.
  const TargetFacts& facts = lowering.options.machine.facts();
  const int64_t most = std::min(facts.fma_pipes * facts.fma_latency, facts.vector_registers / 2);
  const auto whole_vectors = static_cast<int64_t>(nest.run_of(lane)) / lowering.lanes();
  if (whole_vectors == 0 || !suits_strips(lowering, nest, lane, whole_vectors <= most)) return std::nullopt;
  const int64_t width = lowering.lanes() * (whole_vectors / ceil_div(whole_vectors, most));

  const Tiling strips(nest.region, {{lane, width}});
  const Nest tiled = strips.apply(nest);
  const Names outer = except(tiled.spatial, {lane});
  const Region full = strips.full_tiles(tiled.region, {lane});
  const ir::Body update = lowering.update(tiled);
  ir::Body body = lowering.top().loops(tiled.region, outer, [&](const Scope& scope) {
    ir::Body edges = scope.loops(tiled.region - full, joined(nest.summed, {lane}), update, nest.summed);
    ir::Body zeros;
    if (nest.overwrites)
      zeros = scope.loops(tiled.region, {lane}, Lowering::clear(lowering.target_of(tiled)));
    return marked(std::move(zeros), lane, ir::LoopKind::Vectorized) +
           scope.loops(full, nest.summed, strips.whole_tile({lane}, lowering.lanes(), update), nest.summed) +
           marked(std::move(edges), lane, ir::LoopKind::Vectorized);
  });
  return lowering.is_large(nest.points()) ? threaded(std::move(body), outer) : body;
}

}  // namespace mlc::stur
