#include <algorithm>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/producer.h"
#include "loops/schedule/reshape.h"
#include "loops/schedule/step.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

constexpr int64_t kMostPartialResults = 64;
/// All copies together. A result too large for that gets fewer, but enough to balance a triangle.
constexpr double kMostElementsInPartialResults = 1 << 15;
constexpr double kFewestPartialResults = 16;
/// Below this, clearing and adding up the partial results would take back much of the gain.
constexpr double kWorkPerPartialElement = 256;

/// Into how many parts the nest should be cut. Fewer than two if it should not.
int64_t parts_for(const For& nest, const Array& result, const Place& place, const Machine& machine) {
  double elements = 1;
  for (const Expr& extent : result.shape) {
    elements *= static_cast<double>(extent.as_integer().value_or(kMaxSymbolValue));
  }
  const double work = work_of(nest, place.facts.ranges());
  if (elements < 1 || !pays_for_threads(work, machine)) return 0;
  const double most = std::clamp<double>(kMostElementsInPartialResults / elements, kFewestPartialResults,
                                         kMostPartialResults);
  const double affordable = std::min(work / (kWorkPerPartialElement * elements), most);
  return std::min(static_cast<int64_t>(affordable), passes_of(nest, place.facts.ranges()));
}

/// Loops over all elements of an array, as yet without a body.
Band loops_over(const Array& array, const For& nest, const Place& place) {
  Band band;
  for (const Expr& extent : array.shape) {
    band.loops.push_back(
        {.variable = new_variable(concat("axis", band.loops.size()), nest, place), .end = extent});
  }
  return band;
}

Stmt around(Band band, Store store) {
  if (band.loops.empty()) return store;
  band.loops.back().kind = LoopKind::Vectorized;
  band.body = {std::move(store)};
  return band.assembled();
}

/// Each pass of `shares` updates a copy of the result of its own. A loop after it combines those.
Block with_partial_results(For shares, const Array& result, Update update, Array partial,
                           const Place& place) {
  const Expr share = Expr::variable(shares.variable);
  const Band all_elements = loops_over(result, shares, place);
  std::vector<Expr> element;
  for (const std::string& variable : all_elements.variables()) element.push_back(Expr::variable(variable));
  const Expr part = Expr::load(partial.name, result.type, joined({share}, element));

  for (Store* store : statements_in<Store>(shares.body))
    *store = {partial.name, joined({share}, store->indices), store->value, update};
  const Stmt clear = around(all_elements, {partial.name, part.operands(), identity_of(update, result.type)});
  shares.body = joined({clear}, shares.body);
  shares.is_reduction = false;
  const Stmt combine = around(all_elements, {result.name, element, part, update});
  For total{.variable = shares.variable, .end = shares.end, .is_reduction = true, .body = {combine}};
  return {"", {std::move(partial)}, {std::move(shares), std::move(total)}};
}

}  // namespace

std::optional<Body> split_into_partial_results(const For& nest, const Place& place,
                                               const AutomaticOptions& options) {
  const For* innermost = &nest;
  while (only_loop_in(*innermost)) innermost = only_loop_in(*innermost);
  const Store* store = innermost->body.empty() ? nullptr : innermost->body.front().as<Store>();
  if (!store || store->update == Update::Assign || !place.loops.empty()) return std::nullopt;
  const auto is_alike = [&](const Stmt& stmt) {
    const Store* other = stmt.as<Store>();
    return other && other->array == store->array && other->update == store->update &&
           (!other->initial || nest.is_reduction);
  };
  if (!std::ranges::all_of(innermost->body, is_alike) || count_loads({nest}, store->array) > 0)
    return std::nullopt;
  const Array& result = *std::ranges::find(*place.arrays, store->array, &Array::name);
  const int64_t parts = parts_for(nest, result, place, options.machine);
  if (parts < 2 || !objection_to(nest, LoopKind::Parallel, place)) return std::nullopt;

  Body statements = separate_initial_values({.body = {nest}}).body;
  const Names variables = {new_variable(nest.variable + "_share", nest, place), nest.variable};
  For shares = *statements.back().as<For>();
  if (!attempt([&] { shares = split_loop(shares, {parts, Split::kInferred}, variables, place); })) {
    return std::nullopt;
  }
  shares.kind = options.machine.threads > 1 ? LoopKind::Parallel : LoopKind::Serial;

  Array partial{result.name + "_partial", result.type, joined({parts}, result.shape)};
  while (std::ranges::count(*place.arrays, partial.name, &Array::name) > 0) partial.name += '\'';
  statements.back() =
      with_partial_results(std::move(shares), result, store->update, std::move(partial), place);
  return statements;
}

}  // namespace mlc::ir
