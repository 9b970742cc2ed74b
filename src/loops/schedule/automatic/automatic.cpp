#include "loops/schedule/automatic.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/jit/plan/contractions.h"
#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/reshape.h"

namespace mlc::ir {
namespace {

/// A call of the engine from inside other loops pays from about here.
constexpr double kWorkForEngine = 16'384;

/// Each is planned and compiled apart.
constexpr size_t kMostShapesForEngine = 16;

/// Whether one input slides along the other, as in a convolution of one channel. The engine would find
/// nothing to keep in registers.
bool is_filter(const Operation& operation, const std::vector<Expr>& extents) {
  std::vector<int64_t> passes(extents.size());
  std::ranges::transform(extents, passes.begin(),
                         [](const Expr& extent) { return extent.as_integer().value_or(2); });
  const auto slides_along = [&](Operand input, Operand other) {
    const auto is_channel = [&](const Axis& axis) {
      return !axis.is_sum() && axis.moves(other) && !axis.moves(input);
    };
    return jit::may_overlap(operation, input, passes) && std::ranges::none_of(operation.axes, is_channel);
  };
  return slides_along(kA, kB) || slides_along(kB, kA);
}

bool sums_products(const Operation& operation) {
  return operation.input_count == 2 && std::ranges::any_of(operation.axes, &Axis::is_sum);
}

class NestScheduler {
 public:
  explicit NestScheduler(const AutomaticOptions& options) : options_(options) {}

  void schedule(Body& body, const Place& top, bool is_threaded) {
    rewrite_statements(body, top, [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
      const auto is_named = [&](const Block* block) {
        return block && options_.left_alone.contains(block->name);
      };
      if (is_named(stmt.as<Block>())) return Body{std::move(stmt)};
      if (!stmt.as<For>()) return std::nullopt;
      // A schedule is for the block of a tensor's name, and not for others that write to that tensor.
      if (is_tiled(stmt) || (place.block.empty() && is_named_by(stmt, options_)) ||
          std::ranges::any_of(statements_in<Block>(*body_of(stmt)), is_named))
        return Body{std::move(stmt)};
      if (options_.kept_in_order.contains(place.block)) {
        attempt([&] { vectorize_in_place(*stmt.as<For>(), SIZE_MAX, place); });
        if (!is_threaded) thread_outer_loop(*stmt.as<For>(), place, options_);
        return Body{std::move(stmt)};
      }
      return schedule(std::move(*stmt.as<For>()), place, is_threaded);
    });
  }

 private:
  Body schedule(For nest, const Place& place, bool is_threaded) {
    if (suits_engine(nest, place)) {
      nest.kind = LoopKind::Contraction;
      return {std::move(nest)};
    }
    if (is_innermost_nest(nest) && !has_nest_for_engine(nest, place) && !must_stay_outermost(nest, place)) {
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

  /// A loop that bounds a sum cannot pass that sum's initial value, but the loops inside it may be tiled.
  static bool must_stay_outermost(const For& nest, const Place& place) {
    return !nest.is_reduction && only_loop_in(nest) && !can_keep_initial_values(nest, place);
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
    const auto contraction = jit::match_dense_contraction(nest, *place.arrays);
    if (!contraction || is_filter(contraction->operation, contraction->extents)) return false;
    const auto shapes = jit::shapes_of(contraction->extents, place.loops);
    if (!shapes || shapes->size() > kMostShapesForEngine ||
        arrays_read({nest}).contains(only_store_in(nest)->array))
      return false;
    const bool is_large = work_of(nest, place.facts.ranges()) >= kWorkForEngine;
    if (place.loops.empty() && sums_products(contraction->operation)) return is_large || only_loop_in(nest);
    if (!is_large) return false;

    // The engine's strengths are operands that are used many times, transposing in registers, and several
    // short rows in one vector.
    const NestProfile profile(nest, place, options_.machine.target);
    const std::vector<size_t> vectors = profile.vector_candidates();
    const auto is_strided = [&](const NestProfile::Stream& stream) {
      return stream.strides[vectors.front()] != 0 && stream.strides[vectors.front()] != 1;
    };
    const bool transposes =
        profile.loops().size() > 1 && (vectors.empty() || std::ranges::any_of(profile.streams(), is_strided));
    const bool has_short_rows = profile.has_reduction() && !vectors.empty() &&
                                profile.loops()[vectors.front()].passes < profile.lanes();
    return profile.sharing_loops() > 1 || ((transposes || has_short_rows) && place.loops.empty());
  }

  const AutomaticOptions& options_;
};

}  // namespace

bool is_named_by(const Stmt& stmt, const AutomaticOptions& options) {
  if (const auto* store = stmt.as<Store>())
    return options.left_alone.contains(store->array) || options.kept_in_order.contains(store->array);
  if (stmt.as<Block>() && options.left_alone.contains(stmt.as<Block>()->name)) return true;
  return std::ranges::any_of(*body_of(stmt), [&](const Stmt& inner) { return is_named_by(inner, options); });
}

bool is_tiled(const Stmt& stmt) {
  if (stmt.as<For>() && stmt.as<For>()->kind != LoopKind::Serial) return true;
  return body_of(stmt) && std::ranges::any_of(*body_of(stmt), is_tiled);
}

void schedule_statements(Body& body, std::vector<Array>& declarations, const Place& place,
                         const AutomaticOptions& options, bool is_threaded) {
  share_outer_loops(body, declarations, place, options);
  NestScheduler(options).schedule(body, place, is_threaded);
}

std::string new_variable(const std::string& name, const For& nest, const Place& place) {
  std::set<std::string> taken = loop_variables_in({nest});
  taken.insert(place.variables.begin(), place.variables.end());
  return free_variable("", name, taken);
}

bool is_dense_product(const For& nest, const Place& place) {
  const auto contraction = jit::match_dense_contraction(nest, *place.arrays);
  return contraction && !is_filter(contraction->operation, contraction->extents) &&
         sums_products(contraction->operation);
}

Program schedule_automatically(Program program, const AutomaticOptions& options) {
  ensure(program.symbols.empty(), "the symbols are bound before a schedule is chosen");
  program = simplify(std::move(program));
  expose_reductions(program, options);
  inline_cheap_producers(program, options);
  program = simplify(std::move(program));
  run_in_blocks(program, options);
  schedule_statements(program.body, program.arrays, Place::top_of(program), options, false);
  return simplify(std::move(program));
}

}  // namespace mlc::ir
