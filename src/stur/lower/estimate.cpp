#include "stur/lower/estimate.h"

#include <algorithm>
#include <cmath>

#include "loops/schedule/automatic/estimates.h"
#include "stur/lower/dense_blocks.h"
#include "stur/sets/count.h"

namespace mlc::stur {
namespace {

constexpr double kCyclesToStart = 20;

/// For bringing the elements that an access touches to the core, or away from it.
double cycles_to_move(const Lowering& lowering, const Nest& nest, const Expr& access, const Rates& rates) {
  const double all =
      lowering.model.elements_in(lowering.model.extents_of(lowering.model.node(access.name())));
  const double touched = std::min(all, count_points(nest.region, names_in({access})));
  const auto in_last_level =
      static_cast<double>(lowering.elements_in(lowering.options.machine.caches().last_level()));
  if (all <= rates.cached_elements / 2) return touched / static_cast<double>(lowering.lanes());
  return touched * (all <= in_last_level / 2 ? rates.cached_element : rates.distant_element);
}

}  // namespace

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

double least_cost_in_loops(const Lowering& lowering, const Nest& nest) {
  double least = nest.variables().empty() ? 1 : INFINITY;
  for (const std::string& variable : nest.variables())
    least = std::min(least, cost_as_innermost(lowering, nest, variable));
  return least;
}

double cycles_of(const Lowering& lowering, const Nest& nest, const std::optional<PanelShape>& panels) {
  const Machine& machine = lowering.options.machine;
  const Rates rates = lowering.model.rates();
  double moving = 0;
  for (const Expr& access : lowering.accesses_of(nest))
    moving += cycles_to_move(lowering, nest, access, rates);
  double cycles = 0;
  if (panels) {
    // About a cycle each for packing an element, and for saving one from a tile.
    const double copies =
        panels->sides[0].elements + panels->sides[1].elements + count_points(nest.region, nest.spatial);
    cycles = moving + copies + panels->cycles_per_point * nest.points();
  } else if (suits_engine(nest)) {
    cycles = std::max(moving, rates.multiply_add * nest.points());
  } else {
    const double arithmetic = ir::cost_of(nest.value(lowering.options.type)) * rates.multiply_add;
    cycles = moving + (least_cost_in_loops(lowering, nest) + arithmetic) * nest.points();
  }
  return kCyclesToStart + std::min(cycles, cycles / machine.threads + machine.prices().fork);
}

}  // namespace mlc::stur
