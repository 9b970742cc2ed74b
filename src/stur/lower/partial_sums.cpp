#include "stur/lower/partial_sums.h"

#include <algorithm>

#include "stur/sets/count.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc::stur {
namespace {

/// Enough to balance a triangle between a few threads.
constexpr int64_t kShares = 16;
/// Each share must add this many terms to an element, or clearing and gathering the shares costs too much.
constexpr int64_t kFewestTermsPerShare = 4;

/// Cuts the outermost loop into shares, which each have their own copy of the target. `companion` is another
/// update for the same loops, of elements that only one pass of the outermost touches.
ir::Body sum_in_shares(Lowering& lowering, const Nest& nest, const Names& order,
                       const std::optional<Nest>& companion) {
  const std::string share = Tiling::tile_of(order.front());
  const Tiling tiling(nest.region,
                      {{order.front(), ceil_div(nest.region.interval_of(order.front()).size(), kShares)}});
  const Nest tiled = tiling.apply(nest);
  const Expr width = nest.spatial.empty() ? 1 : *nest.region.extent_for(nest.spatial.front());
  const Expr padded = width + lowering.elements_in(kCacheLineBytes);
  const ir::Array partials =
      lowering.local(nest.array + ".shares", {*tiled.region.extent_for(share), padded});
  const Expr column = nest.spatial.empty() ? 0 : Expr::variable(nest.spatial.front());
  const Expr partial = Expr::load(partials.name, partials.type, {Expr::variable(share), column});
  const auto along_target = [&](const ir::Body& body) {
    return nest.spatial.empty() ? body : marked(body, nest.spatial.front(), ir::LoopKind::Vectorized);
  };

  ir::Body update = Lowering::store(partial, tiled.value(partials.type), ir::Update::Add);
  if (companion) update = lowering.update(tiling.apply(*companion)) + update;
  const ir::Body body = lowering.top().loops(tiled.region, {share}, [&](const Scope& scope) {
    const ir::Body sums = scope.loops(tiled.region, order, update, companion ? order : nest.summed);
    return along_target(scope.loops(tiled.region, nest.spatial, Lowering::clear(partial))) +
           marked(sums, order.back(), ir::LoopKind::Vectorized);
  });

  const Expr target = lowering.target_of(nest);
  ir::Body gather =
      nest.overwrites ? lowering.top().loops(nest.region, nest.spatial, Lowering::clear(target)) : ir::Body();
  gather = gather + lowering.top().loops(tiled.region, joined({share}, nest.spatial),
                                         Lowering::store(target, partial, ir::Update::Add), {share});
  return {ir::Block{"", {partials}, threaded(body, {share}) + along_target(gather)}};
}

bool is_matrix_times_vector(const Nest& nest) {
  return nest.is_exact() && nest.spatial.size() == 1 && nest.summed.size() == 1;
}

/// `columns` in the variables of `rows`, if then both read one matrix along the summed variable of `rows`.
std::optional<Nest> mirror_of(const Lowering& lowering, const Nest& rows, const Nest& columns) {
  if (&rows == &columns || !is_matrix_times_vector(rows) || !is_matrix_times_vector(columns))
    return std::nullopt;
  Nest mirror =
      columns.substitute(pairing(columns.variables(), as_variables(joined(rows.summed, rows.spatial))));
  mirror.spatial = rows.summed;
  mirror.summed = rows.spatial;
  const bool shares_matrix = std::ranges::any_of(loads_in(rows.factors), [&](const Expr& load) {
    return ir::mentions(load, rows.spatial.front()) && lowering.stride(load, rows.summed.front()) == 1 &&
           std::ranges::count(loads_in(mirror.factors), load) > 0;
  });
  return shares_matrix ? std::optional(mirror) : std::nullopt;
}

/// What remains of a nest outside a region, in convex pieces.
void add_remainder(std::vector<Nest>& nests, const Nest& nest, const Region& taken) {
  Term rest = nest;
  rest.region = nest.region - taken;
  for (Nest& part : nests_of(rest, nest.array, nest.spatial)) {
    part.target = substituted(nest.target, pairing(nest.spatial, part.target));
    part.covered = nest.covered;
    nests.push_back(std::move(part));
  }
}

}  // namespace

std::optional<ir::Body> lower_with_partial_sums(Lowering& lowering, const Nest& nest, const Names& order) {
  const double points = nest.points();
  if (!has(nest.summed, order.front()) || nest.spatial.size() > 1 || !lowering.is_large(points) ||
      points < kShares * kFewestTermsPerShare * count_points(nest.region, nest.spatial)) {
    return std::nullopt;
  }
  return sum_in_shares(lowering, nest, order, std::nullopt);
}

ir::Body take_mirrored_pairs(Lowering& lowering, std::vector<Nest>& nests) {
  for (const Nest& rows : nests) {
    for (const Nest& columns : nests) {
      std::optional<Nest> mirror = mirror_of(lowering, rows, columns);
      if (!mirror) continue;
      const Region shared = rows.region & mirror->region;
      if (!lowering.is_large(count_points(shared, rows.variables()))) continue;

      std::vector<Nest> rest;
      for (const Nest& other : nests) {
        if (&other != &rows && &other != &columns) rest.push_back(other);
      }
      add_remainder(rest, rows, shared);
      add_remainder(rest, *mirror, shared);
      mirror->region = shared;
      const ir::Body pair = sum_in_shares(lowering, *mirror, rows.variables(), rows);
      nests = std::move(rest);
      return pair + take_mirrored_pairs(lowering, nests);
    }
  }
  return {};
}

}  // namespace mlc::stur
