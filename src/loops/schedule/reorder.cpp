#include <algorithm>

#include "loops/affine/dependence.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/reshape.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// For each loop, the first one that it is tied to through bounds.
std::vector<size_t> groups_of(const std::vector<For>& loops) {
  std::vector<size_t> groups;
  for (size_t inner = 0; inner < loops.size(); ++inner) {
    groups.push_back(inner);
    for (size_t outer = 0; outer < inner; ++outer) {
      if (!is_bounded_by(loops[inner], loops[outer].variable) &&
          !is_bounded_by(loops[outer], loops[inner].variable))
        continue;
      const auto [kept, merged] = std::minmax({groups[inner], groups[outer]});
      std::ranges::replace(groups, merged, kept);
    }
  }
  return groups;
}

/// Gives loops that are in their new order bounds in terms of the outer ones. Returns the old bounds that the
/// new ones do not imply, which are those that are not convex or not affine.
Conditions find_new_bounds(const std::vector<For*>& loops, Place place) {
  Image passes;
  for (const For* loop : loops) {
    if (!has_plain_bounds(*loop)) {
      refuse_step(concat("loop '", loop->variable,
                         "' reads its bounds, so it must stay inside the loops they depend on"));
    }
    passes.variables.push_back(loop->variable);
    passes.conditions = joined(passes.conditions, conditions_in(*loop));
  }
  for (For* loop : loops) {
    passes.values = {Expr::variable(loop->variable)};
    set_bounds(*loop, bounds_of({&passes, 1}, place.known), place);
    passes.variables.erase(passes.variables.begin());
    place = place.inside(*loop);
    if (loop->is_reduction) place.known = joined(place.known, conditions_in(*loop));
  }
  return unproven(passes.conditions, place);
}

void check_kinds(const For& nest, size_t depth, const Place& place) {
  check_kind(nest, place);
  if (depth > 1) check_kinds(*nest.body.front().as<For>(), depth - 1, place.inside(nest));
}

/// Whether the initial value has a place of its own, whatever the order of the loops around the store.
bool is_free_to_move(const Access& initial, const Access& update, const Place& place) {
  for (const For* reduction : update.loops) {
    for (const For* spatial : initial.loops) {
      if (reduction->is_reduction && is_bounded_by(*reduction, spatial->variable)) return false;
    }
  }
  return is_one_to_one(initial, place.known);
}

}  // namespace

For reorder_loops(Band band, const Names& order, const Place& place) {
  if (order == band.variables()) return band.assembled();
  if (const Dependence dependence =
          dependence_against_order(band.assembled(), band.variables(), order, place.known)) {
    refuse_step(concat(*dependence, "; the new order would swap the two"));
  }
  std::ranges::sort(band.loops, {}, [&](const For& loop) { return std::ranges::find(order, loop.variable); });

  const std::vector<size_t> groups = groups_of(band.loops);
  for (size_t group = 0; group < groups.size(); ++group) {
    std::vector<For*> members;
    bool uses_inner_variable = false;
    for (size_t loop = 0; loop < groups.size(); ++loop) {
      if (groups[loop] != group) continue;
      for (const For* outer : members)
        uses_inner_variable |= is_bounded_by(*outer, band.loops[loop].variable);
      members.push_back(&band.loops[loop]);
    }
    if (uses_inner_variable) band.guards = joined(find_new_bounds(members, place), band.guards);
  }
  For nest = band.assembled();
  check_kinds(nest, order.size(), place);
  return nest;
}

bool can_keep_initial_values(const For& nest, const Place& place) {
  const std::set<std::string> written = arrays_written(nest.body);
  const std::vector<Access> accesses = accesses_in(nest);
  return std::ranges::all_of(statements_in<Store>(nest.body), [&](const Store* store) {
    if (!store->initial) return true;
    std::vector<Access> own = accesses;
    std::erase_if(own, [&](const Access& access) { return access.array != store->array; });
    // It is set in a block of its own, or no reduction loop is among these.
    if (own.front().local ||
        std::ranges::all_of(own, [&](auto& other) { return other.loops == own.front().loops; })) {
      return true;
    }
    const auto is_written = [&](const std::string& array) { return written.contains(array); };
    return own.size() == 2 && std::ranges::none_of(arrays_read({If{*store->initial}}), is_written) &&
           is_free_to_move(own[0], own[1], place);
  });
}

}  // namespace mlc::ir
