#include "loops/schedule/automatic.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/jit/dense_contraction.h"
#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"

namespace mlc::ir {
namespace {

/// A call of the engine from inside other loops pays from about here.
constexpr double kWorkForEngine = 16'384;

class NestScheduler {
 public:
  explicit NestScheduler(const AutomaticOptions& options) : options_(options) {}

  void schedule(Body& body, const Place& top, bool is_threaded) {
    rewrite_statements(body, top, [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
      const Block* block = stmt.as<Block>();
      const bool is_named = block && options_.left_alone.contains(block->name);
      if (is_named || (stmt.as<For>() && is_left_alone(stmt, options_))) return Body{std::move(stmt)};
      if (!stmt.as<For>()) return std::nullopt;
      return schedule(std::move(*stmt.as<For>()), place, is_threaded);
    });
  }

 private:
  Body schedule(For nest, const Place& place, bool is_threaded) {
    if (suits_engine(nest, place)) {
      nest.kind = LoopKind::Contraction;
      return {std::move(nest)};
    }
    if (is_innermost_nest(nest) && !has_nest_for_engine(nest, place)) {
      nest = tile_innermost_nest(std::move(nest), place, options_);
      if (std::optional<Body> parts = split_into_partial_results(nest, place, options_)) {
        return std::move(*parts);
      }
      if (!is_threaded) thread_outer_loop(nest, place, options_);
      return {std::move(nest)};
    }
    // The engine shares out its own work, and better than a loop around it would.
    if (!is_threaded && !has_nest_for_engine(nest, place)) {
      is_threaded = thread_outer_loop(nest, place, options_);
    }
    schedule_inside(nest, place, is_threaded);
    return {std::move(nest)};
  }

  /// Goes on below the loops that have a kind.
  void schedule_inside(For& nest, const Place& place, bool is_threaded) {
    if (only_loop_in(nest) && !is_innermost_nest(nest)) {
      return schedule_inside(*nest.body.front().as<For>(), place.inside(nest), is_threaded);
    }
    schedule(nest.body, place.inside(nest), is_threaded);
  }

  bool has_nest_for_engine(const For& nest, const Place& place) const {
    const For* inner = only_loop_in(nest);
    return inner &&
           (suits_engine(*inner, place.inside(nest)) || has_nest_for_engine(*inner, place.inside(nest)));
  }

  bool suits_engine(const For& nest, const Place& place) const {
    if (!jit::match_dense_contraction(nest, *place.arrays)) return false;
    const Store& store = *only_store_in(nest);
    if (arrays_read({nest}).contains(store.array)) return false;
    if (place.loops.empty() && is_dense_product(nest, place)) return true;
    if (work_of(nest, place.facts.ranges()) < kWorkForEngine) return false;

    // The engine's strengths are operands that are used many times, and transposing in registers.
    const NestProfile profile(nest, place, options_.machine.target);
    const std::vector<size_t> vectors = profile.vector_candidates();
    const auto is_strided = [&](const NestProfile::Stream& stream) {
      return stream.strides[vectors.front()] != 0 && stream.strides[vectors.front()] != 1;
    };
    const bool transposes =
        profile.loops().size() > 1 && (vectors.empty() || std::ranges::any_of(profile.streams(), is_strided));
    return profile.sharing_loops() > 1 || (transposes && place.loops.empty());
  }

  const AutomaticOptions& options_;
};

}  // namespace

bool is_left_alone(const Stmt& stmt, const AutomaticOptions& options) {
  if (const auto* store = stmt.as<Store>()) return options.left_alone.contains(store->array);
  if (stmt.as<For>() && stmt.as<For>()->kind != LoopKind::Serial) return true;
  if (stmt.as<Block>() && options.left_alone.contains(stmt.as<Block>()->name)) return true;
  return std::ranges::any_of(*body_of(stmt),
                             [&](const Stmt& inner) { return is_left_alone(inner, options); });
}

std::string new_variable(const std::string& name, const For& nest, const Place& place) {
  std::set<std::string> taken = loop_variables_in({nest});
  taken.insert(place.variables.begin(), place.variables.end());
  return free_variable("", name, taken);
}

bool is_dense_product(const For& nest, const Place& place) {
  if (!jit::match_dense_contraction(nest, *place.arrays)) return false;
  const Store& store = *only_store_in(nest);
  return store.update == Update::Add && store.value.op() == Op::Multiply;
}

Program schedule_automatically(Program program, const AutomaticOptions& options) {
  ensure(program.symbols.empty(), "the symbols are bound before a schedule is chosen");
  program = simplify(std::move(program));
  expose_reductions(program, options);
  inline_cheap_producers(program, options);
  program = simplify(std::move(program));
  share_outer_loops(program, options);
  NestScheduler(options).schedule(program.body, Place::top_of(program), false);
  return simplify(std::move(program));
}

}  // namespace mlc::ir
