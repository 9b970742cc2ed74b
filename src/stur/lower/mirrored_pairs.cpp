#include "stur/lower/mirrored_pairs.h"

#include <algorithm>

#include "stur/lower/estimate.h"

namespace mlc::stur {
namespace {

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

ir::Body take_mirrored_pairs(Lowering& lowering, std::vector<Nest>& nests) {
  for (const Nest& rows : nests) {
    for (const Nest& columns : nests) {
      std::optional<Nest> mirror = mirror_of(lowering, rows, columns);
      if (!mirror) continue;
      const Region shared = rows.region & mirror->region;
      Nest pair = *mirror;
      pair.region = shared;
      if (pair.run_of(rows.summed.front()) < static_cast<double>(2 * lowering.lanes())) continue;
      lowering.cycles += cycles_of(lowering, pair, std::nullopt);

      std::vector<Nest> rest;
      for (const Nest& other : nests) {
        if (&other != &rows && &other != &columns) rest.push_back(other);
      }
      add_remainder(rest, rows, shared);
      add_remainder(rest, *mirror, shared);
      const ir::Body loops =
          lowering.top().loops(shared, rows.variables(), lowering.update(rows) + lowering.update(*mirror));
      nests = std::move(rest);
      return loops + take_mirrored_pairs(lowering, nests);
    }
  }
  return {};
}

}  // namespace mlc::stur
