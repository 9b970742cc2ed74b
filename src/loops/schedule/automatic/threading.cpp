#include <algorithm>
#include <limits>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/producer.h"
#include "loops/schedule/reshape.h"
#include "loops/schedule/step.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Waking the threads takes about as long as this much work in vectors.
constexpr double kWorkForThreads = 200'000;
/// With this many passes each, it matters little if some threads get one more.
constexpr int64_t kPassesPerThread = 8;
/// A multiple of every vector and cache line.
constexpr int64_t kElementsInShare = 1024;
constexpr int64_t kMostPartialResults = 64;
/// Below this, adding up the partial results would take back much of the gain.
constexpr double kWorkPerPartialElement = 64;
constexpr int64_t kMostElementsInPartialResult = 4096;

bool is_shared_evenly(int64_t passes, int threads) {
  return passes % threads == 0 || passes >= kPassesPerThread * threads;
}

bool may_be_threaded(const For& loop, const Place& place) {
  return !objection_to(loop, LoopKind::Parallel, place);
}

std::set<std::string> variables_near(const For& nest, const Place& place) {
  std::set<std::string> taken = loop_variables_in({nest});
  taken.insert(place.variables.begin(), place.variables.end());
  return taken;
}

For split_off_shares(const For& loop, const std::vector<int64_t>& factors, const Place& place) {
  const std::string outer = free_variable("", loop.variable + "_share", variables_near(loop, place));
  return split_loop(loop, factors, {outer, loop.variable}, place);
}

/// Joins a loop of too few passes with the next one, as long as that is independent too.
void gather_passes(For& loop, const Place& place, int threads) {
  while (!is_shared_evenly(passes_of(loop, place.facts.ranges()), threads)) {
    const For* inner = only_loop_in(loop);
    if (!inner || inner->kind != LoopKind::Serial || !inner->begin.as_integer() || !inner->end.as_integer())
      return;
    if (!may_be_threaded(*inner, place.inside(loop))) return;
    const std::string variable =
        free_variable("", loop.variable + '_' + inner->variable, variables_near(loop, place));
    if (!attempt([&] { loop = fuse_loops(band_of(loop, 2), variable, place); })) return;
  }
}

Expr identity_of(Update update, Type type) {
  if (update == Update::Add) return Expr::constant(type, 0);
  if (is_real(type)) return Expr::constant(type, -std::numeric_limits<double>::infinity());
  return Expr::integer_constant(
      type, type == Type::Int32 ? std::numeric_limits<int32_t>::min() : std::numeric_limits<int64_t>::min());
}

/// Loops over all elements of an array, around the statement that `at` makes of their indices.
Body over_elements(const Array& array, const std::set<std::string>& taken,
                   const std::function<Store(std::vector<Expr>)>& at) {
  std::vector<Expr> indices;
  Band band;
  for (const Expr& extent : array.shape) {
    band.loops.push_back(
        {.variable = free_variable("", concat("axis", indices.size()), taken), .end = extent});
    indices.push_back(Expr::variable(band.loops.back().variable));
  }
  band.body = {at(indices)};
  return band.loops.empty() ? band.body : Body{band.assembled()};
}

const Store* only_store_in(const For& nest) {
  if (const For* inner = only_loop_in(nest)) return only_store_in(*inner);
  return nest.body.size() == 1 ? nest.body.front().as<Store>() : nullptr;
}

}  // namespace

bool thread_outer_loop(For& nest, const Place& place, const AutomaticOptions& options) {
  if (options.threads == 1 || work_of(nest, place.facts.ranges()) < kWorkForThreads) return false;
  const int64_t passes = passes_of(nest, place.facts.ranges());
  if (nest.kind == LoopKind::Vectorized) {
    if (passes <= kElementsInShare || !may_be_threaded(nest, place)) return false;
    if (!attempt([&] { nest = split_off_shares(nest, {Split::kInferred, kElementsInShare}, place); }))
      return false;
  } else if (nest.kind == LoopKind::Serial && passes > 1 && may_be_threaded(nest, place)) {
    gather_passes(nest, place, options.threads);
  } else {
    return only_loop_in(nest) && thread_outer_loop(*nest.body.front().as<For>(), place.inside(nest), options);
  }
  nest.kind = LoopKind::Parallel;
  return true;
}

std::optional<Body> split_into_partial_results(const For& nest, const Place& place) {
  const Store* store = only_store_in(nest);
  if (!store || store->update == Update::Assign || !place.loops.empty() ||
      count_loads({nest}, store->array) > 0)
    return std::nullopt;
  const Array result = *std::ranges::find(*place.arrays, store->array, &Array::name);
  double elements = 1;
  for (const Expr& extent : result.shape)
    elements *= static_cast<double>(extent.as_integer().value_or(kMaxSymbolValue));
  const int64_t parts = std::min(passes_of(nest, place.facts.ranges()), kMostPartialResults);
  const double work = work_of(nest, place.facts.ranges());
  if (elements > kMostElementsInPartialResult ||
      work < std::max(kWorkForThreads, kWorkPerPartialElement * static_cast<double>(parts) * elements) ||
      parts < 2 || may_be_threaded(nest, place)) {
    return std::nullopt;
  }
  // What stands before the nest sets the initial values.
  Body statements = separate_initial_values({.body = {nest}}).body;
  if (statements.size() == 1 && store->initial) return std::nullopt;

  Array partial{result.name + "_partial", result.type, joined({parts}, result.shape)};
  while (std::ranges::count(*place.arrays, partial.name, &Array::name) > 0) partial.name += '\'';
  For shares;
  if (!attempt([&] {
        shares = split_off_shares(*statements.back().as<For>(), {parts, Split::kInferred}, place);
      })) {
    return std::nullopt;
  }
  const Expr share = Expr::variable(shares.variable);
  rewrite_statements(shares.body, {}, [&](Stmt& stmt, const Place&) -> std::optional<Body> {
    const Store* update = stmt.as<Store>();
    if (!update) return std::nullopt;
    return Body{Store{partial.name, joined({share}, update->indices), update->value, update->update}};
  });
  const std::set<std::string> taken = variables_near(shares, place);
  shares.is_reduction = false;
  shares.body = joined(over_elements(result, taken,
                                     [&](const std::vector<Expr>& indices) {
                                       return Store{partial.name, joined({share}, indices),
                                                    identity_of(store->update, result.type)};
                                     }),
                       shares.body);
  const For total{shares.variable,
                  0,
                  shares.end,
                  LoopKind::Serial,
                  true,
                  over_elements(result, taken, [&](const std::vector<Expr>& indices) {
                    return Store{result.name, indices,
                                 Expr::load(partial.name, result.type, joined({share}, indices)),
                                 store->update};
                  })};
  statements.back() = Block{"", {partial}, {std::move(shares), total}};

  return statements;
}

}  // namespace mlc::ir
