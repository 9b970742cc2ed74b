#include <algorithm>
#include <utility>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"
#include "loops/schedule/reshape.h"
#include "loops/tensors.h"

namespace mlc::ir {
namespace {

/// A reduction of up to so many terms, and nodes in all, is faster as one expression.
constexpr int64_t kMostTermsWrittenOut = 32;
constexpr int64_t kMostNodesWrittenOut = 2000;
/// The engine is quicker at any product but one of rows with up to so many elements in all.
constexpr int64_t kMostTransposedFactors = 12;

/// Of constant reduction loops around an update. Absent for any other statement, or if they are too many.
std::optional<std::vector<Expr>> terms_of(const Stmt& stmt) {
  if (const auto* store = stmt.as<Store>()) return std::vector{store->value};
  const For& loop = *stmt.as<For>();
  if (!loop.is_reduction || !loop.begin.as_integer() || !loop.end.as_integer()) return std::nullopt;
  const std::optional<std::vector<Expr>> inner = terms_of(loop.body.front());
  if (!inner || passes_of(loop, {}) * std::max<int64_t>(std::ssize(*inner), 1) > kMostTermsWrittenOut) {
    return std::nullopt;
  }
  std::vector<Expr> terms;
  for (int64_t pass = loop.begin.integer(); pass < loop.end.integer(); ++pass) {
    for (const Expr& term : *inner) terms.push_back(substitute(term, {{loop.variable, pass}}));
  }
  return terms;
}

/// Turns a short reduction, as in a stencil or a pooling, into an assignment, unless vectors should run along
/// it.
void write_out_terms(For& nest, const Place& place, Target target) {
  const Store* store = only_store_in(nest);
  if (!store || !store->initial || store->update == Update::Assign || nest.is_reduction) return;
  if (store->value.size() > kMostNodesWrittenOut / kMostTermsWrittenOut ||
      count_loads({*store}, store->array) > 0) {
    return;
  }
  Stmt* sum = &nest.body.front();
  while (sum->as<For>() && !sum->as<For>()->is_reduction) sum = &body_of(*sum)->front();
  const std::optional<std::vector<Expr>> terms = terms_of(*sum);
  if (!terms) return;
  for (const For* loop = sum->as<For>(); loop; loop = only_loop_in(*loop)) {
    if (!updates_in_place(*store, loop->variable)) return;
  }
  const NestProfile profile(nest, place, target);
  const decltype(NestProfile::Stream::strides) rows = {std::ssize(*terms), 1};
  const int64_t transposed =
      std::ranges::count(profile.streams(), rows, &NestProfile::Stream::strides) * std::ssize(*terms);
  if (is_dense_product(nest, place) && (transposed == 0 || transposed > kMostTransposedFactors)) return;
  const std::vector<size_t> vectors = profile.vector_candidates();
  if (!vectors.empty() && profile.loops()[vectors.front()].is_reduction) return;

  Expr value = *store->initial;
  for (const Expr& term : *terms) value = store->update == Update::Add ? value + term : max(value, term);
  *sum = Store{store->array, store->indices, value};
}

/// Gives each inner nest loops of its own, as far as dependences allow.
Body parted(For loop, const Place& place) {
  Body pieces;
  for (const Stmt& child : std::exchange(loop.body, {})) {
    pieces = joined(std::move(pieces),
                    child.as<For>() ? parted(*child.as<For>(), place.inside(loop)) : Body{child});
  }
  Body copies;
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    if (piece == 0 || pieces[piece].as<For>() || pieces[piece - 1].as<For>()) copies.emplace_back(loop);
    body_of(copies.back())->push_back(pieces[piece]);
  }
  if (attempt([&] { check_fission(copies, place); })) return copies;
  loop.body = std::move(pieces);
  return {std::move(loop)};
}

/// Vectors may run best along a loop on which the bounds of a sum depend. That loop must then go inside the
/// sum, and so the initial values get loops of their own. Other such loops stay around both.
Body with_lanes_set_free(For nest, const Place& place, Target target) {
  const NestProfile profile(nest, place, target);
  const std::vector<size_t> vectors = profile.vector_candidates();
  if (vectors.empty() || !profile.loops()[vectors.front()].is_limit ||
      profile.loops()[vectors.front()].is_reduction)
    return {std::move(nest)};
  if (vectors.front() == 0 || !profile.loops().front().is_limit || only_loop_in(nest)->is_reduction)
    return parted(*separate_initial_values({.body = {nest}}).body.front().as<For>(), place);
  nest.body = with_lanes_set_free(*only_loop_in(nest), place.inside(nest), target);
  return {std::move(nest)};
}

}  // namespace

void expose_reductions(Program& program, const AutomaticOptions& options) {
  rewrite_statements(
      program.body, Place::top_of(program), [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
        For* nest = stmt.as<For>();
        if (!nest) return std::nullopt;
        if (options.left_alone.contains(place.block) || is_left_alone(stmt, options)) {
          return Body{std::move(stmt)};
        }
        for (Store* store : statements_in<Store>(nest->body)) {
          if (store->update == Update::Assign && !store->initial)
            *store = make_store(Expr::load(store->array, store->value.type(), store->indices), store->value);
        }
        attempt([&] { write_out_terms(*nest, place, options.machine.target); });
        if (is_innermost_nest(*nest) && !nest->is_reduction && !can_keep_initial_values(*nest, place))
          return with_lanes_set_free(*nest, place, options.machine.target);
        if (is_innermost_nest(*nest) || sets_initial_values(nest->body)) return Body{std::move(stmt)};

        Body nests = parted(*nest, place);
        const auto is_worth_tiling = [&](const Stmt& part) {
          return is_innermost_nest(*part.as<For>()) &&
                 NestProfile(*part.as<For>(), place, options.machine.target).sharing_loops() > 0;
        };
        return std::ranges::any_of(nests, is_worth_tiling) ? nests : Body{std::move(stmt)};
      });
}

}  // namespace mlc::ir
