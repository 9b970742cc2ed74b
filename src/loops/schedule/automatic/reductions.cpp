#include <algorithm>
#include <utility>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"

namespace mlc::ir {
namespace {

void recognize_update(Store& store) {
  const Op op = store.value.op();
  if (store.update != Update::Assign || store.initial || (op != Op::Add && op != Op::Max)) return;
  if (count_loads({store}, store.array) != 1) return;
  const Expr element = Expr::load(store.array, store.value.type(), store.indices);
  if (store.value[0] != element && store.value[1] != element) return;
  store.value = Expr(store.value[store.value[0] == element ? 1 : 0]);
  store.update = op == Op::Add ? Update::Add : Update::Max;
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

}  // namespace

void expose_reductions(Program& program, const AutomaticOptions& options) {
  rewrite_statements(
      program.body, Place::top_of(program), [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
        For* nest = stmt.as<For>();
        if (!nest) return std::nullopt;
        if (options.left_alone.contains(place.block) || is_left_alone(stmt, options))
          return Body{std::move(stmt)};
        rewrite_statements(nest->body, {}, [](Stmt& inner, const Place&) -> std::optional<Body> {
          if (auto* store = inner.as<Store>()) recognize_update(*store);
          return std::nullopt;
        });
        if (is_innermost_nest(*nest) || sets_initial_values(nest->body)) return Body{std::move(stmt)};

        Body nests = parted(*nest, place);
        const auto is_worth_tiling = [&](const Stmt& part) {
          return is_innermost_nest(*part.as<For>()) &&
                 NestProfile(*part.as<For>(), place, options.target).sharing_loops() > 0;
        };
        return std::ranges::any_of(nests, is_worth_tiling) ? nests : Body{std::move(stmt)};
      });
}

}  // namespace mlc::ir
