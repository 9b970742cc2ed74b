#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/reshape.h"
#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Widens the loops whose bounds depend on others to a box, and guards the body.
void make_rectangular(Band& band, const Place& place) {
  Image passes;
  Conditions guards;
  for (For& loop : band.loops) {
    const bool is_dependent = std::ranges::any_of(
        passes.variables, [&](const std::string& outer) { return is_bounded_by(loop, outer); });
    passes = {{Expr::variable(loop.variable)},
              joined(passes.variables, {loop.variable}),
              joined(passes.conditions, conditions_in(loop))};
    if (!is_dependent) continue;
    if (!has_plain_bounds(loop)) {
      refuse_step(concat("the bounds that loop '", loop.variable, "' reads differ from pass to pass"));
    }
    guards = joined(guards, conditions_in(loop));
    set_bounds(loop, bounds_of({&passes, 1}, place.known), place);
  }
  band.guards = joined(guards, band.guards);
}

}  // namespace

For fuse_loops(Band band, const std::string& variable, const Place& place) {
  make_rectangular(band, place);
  For fused{.variable = variable, .end = 1};
  Substitution values;
  Expr rest = Expr::variable(variable);
  for (auto loop = band.loops.rbegin(); loop != band.loops.rend(); ++loop) {
    if (loop->kind != LoopKind::Serial && fused.kind != LoopKind::Serial && loop->kind != fused.kind) {
      refuse_step(concat("one loop cannot be both ", name_of(loop->kind), " and ", name_of(fused.kind)));
    }
    if (loop->kind != LoopKind::Serial) fused.kind = loop->kind;
    fused.is_reduction |= loop->is_reduction;
    const Expr extent = simplify(max(loop->end - loop->begin, 0), place.facts);
    if (extent.as_integer() && fused.end.as_integer()) {
      checked_multiply(extent.integer(), fused.end.integer());
    }
    fused.end = extent * fused.end;
    values[loop->variable] = (loop + 1 == band.loops.rend() ? rest : rest % extent) + loop->begin;
    rest = rest / extent;
  }
  fused.body = in_new_variables(guarded(band.guards, std::move(band.body)), values, {variable}, place);
  check_kind(fused, place);
  return fused;
}

}  // namespace mlc::ir
