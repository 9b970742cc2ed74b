#include "loops/schedule/step.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/ir/validate.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/producer.h"
#include "loops/schedule/reshape.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

[[noreturn]] void refuse_argument(const std::string& fault) { throw Failure(Cause::InvalidOption, fault); }

void require_distinct(const Names& names) {
  if (names.size() > kMaxNesting) refuse_argument(concat("a nest has at most ", kMaxNesting, " loops"));
  for (const std::string& name : names) {
    if (name.empty()) refuse_argument("a loop needs a name");
    if (std::ranges::count(names, name) > 1) refuse_argument(concat("'", name, "' is named twice"));
  }
}

/// Carries out the steps on one tensor.
class Stepper {
 public:
  Stepper(Program& program, const std::string& tensor) : program_(program), loops_(program, tensor) {}

  void operator()(const Split& split) {
    loops_.require(split.loop);
    require_distinct(split.names);
    if (split.names.size() < 2 || split.factors.size() != split.names.size()) {
      refuse_argument("a split makes two loops or more, with a name for each");
    }
    if (std::ranges::count(split.factors, Split::kInferred) > 1) {
      refuse_argument("only one factor can be inferred");
    }
    for (const int64_t factor : split.factors) {
      if (factor == Split::kInferred || (factor >= 1 && factor <= kMaxSymbolValue)) continue;
      refuse_argument(concat("a factor must be between 1 and 2^40, but one is ", factor));
    }
    rewrite_nests({split.loop}, [&](For& loop, const Place& place) -> Body {
      const Names variables = new_variables(split.names, {loop.variable}, loop, place);
      return {split_loop(std::move(loop), split.factors, variables, place)};
    });
  }

  void operator()(const Mark& mark) {
    loops_.require(mark.loop);
    rewrite_nests({mark.loop}, [&](For& loop, const Place& place) -> Body {
      loop.kind = mark.kind;
      check_kind(loop, place);
      return {std::move(loop)};
    });
  }

  void operator()(const Reorder& reorder) {
    require_several(reorder.loops);
    separate_initial_values_if(reorder.loops, [](const For& nest, const Place& place) {
      return !can_keep_initial_values(nest, place);
    });
    rewrite_nests(reorder.loops, [&](For& nest, const Place& place) {
      return reordered(std::move(nest), reorder.loops, place);
    });
  }

  void operator()(const Fuse& fuse) {
    require_several(fuse.loops);
    require_distinct({fuse.name});
    separate_initial_values_if(fuse.loops, [&](const For& nest, const Place& place) {
      std::set<bool> roles = {nest.is_reduction};
      for (const For* loop : statements_in<For>(nest.body)) {
        if (std::ranges::count(fuse.loops, loops_.name_of(*loop)) > 0) roles.insert(loop->is_reduction);
      }
      return roles.size() > 1 || !can_keep_initial_values(nest, place);
    });
    rewrite_nests(fuse.loops, [&](For& nest, const Place& place) {
      return rewrite_bands(std::move(nest), fuse.loops, place, [&](Band band, const Names& names) {
        if (names != fuse.loops) {
          refuse_step(
              concat("only neighbours can be fused, outermost first, but the loops are ", join(names, ", ")));
        }
        const std::string variable =
            new_variables({fuse.name}, band.variables(), band.assembled(), place).front();
        return fuse_loops(std::move(band), variable, place);
      });
    });
  }

  void operator()(const Inline&) { inline_producer(program_, loops_.tensor()); }

  void operator()(const ComputeAt& at) {
    const TensorLoops consumer(program_, at.consumer);
    consumer.require(at.loop);
    compute_producer_at(program_, loops_.tensor(), consumer, at.loop);
  }

 private:
  void require_several(const Names& names) const {
    if (names.size() < 2) refuse_argument("it takes two loops or more");
    require_distinct(names);
    for (const std::string& name : names) loops_.require(name);
  }

  /// Replaces the outermost of some loops that have these names, wherever they occur.
  int rewrite_nests_in(Body& body, const Place& top, const Names& names,
                       const std::function<Body(For&, const Place&)>& action) const {
    return rewrite_statements(body, top, [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
      For* loop = stmt.as<For>();
      const bool is_nest = loop && std::ranges::count(names, loops_.name_of(*loop)) > 0 &&
                           loops_.owns(*loop, place) && !chains_in(stmt, names, loops_).empty();
      return is_nest ? std::optional(action(*loop, place)) : std::nullopt;
    });
  }

  void rewrite_nests(const Names& names, const std::function<Body(For&, const Place&)>& action) {
    if (rewrite_nests_in(program_.body, Place::top_of(program_), names, action) == 0) {
      refuse_step(concat("no nest of '", loops_.tensor(), "' has all of the loops ", join(names, ", ")));
    }
  }

  /// Calls `action` on each chain of the named loops as a band, and with the names of all its loops.
  Body rewrite_bands(For nest, const Names& names, const Place& place,
                     const std::function<For(Band, const Names&)>& action) const {
    Body pieces = isolate_chains(std::move(nest), names, loops_, place);
    for (Stmt& piece : pieces) {
      const std::vector<Names> chains = chains_in(piece, names, loops_);
      if (!chains.empty()) {
        piece = action(band_of(std::move(*piece.as<For>()), chains.front().size()), chains.front());
      }
    }
    return pieces;
  }

  Body reordered(For nest, Names order, const Place& place) const {
    // Loops that keep their places need not be parted from the statements between them.
    const auto stays_last = [&](const Names& chain) { return chain.back() == order.back(); };
    while (order.size() > 1 && std::ranges::all_of(chains_in(nest, order, loops_), stays_last)) {
      order.pop_back();
    }
    if (order.size() == 1) return {std::move(nest)};
    if (loops_.name_of(nest) == order.front()) {
      order.erase(order.begin());
      if (nest.kind == LoopKind::Contraction) nest.kind = LoopKind::Serial;
      rewrite_nests_in(nest.body, place.inside(nest), order, [&](For& inner, const Place& inner_place) {
        return reordered(std::move(inner), order, inner_place);
      });
      return {std::move(nest)};
    }
    return rewrite_bands(std::move(nest), order, place, [&](Band band, const Names& names) {
      const Names before = band.variables();
      Names after = before;
      auto next = order.begin();
      for (size_t level = 0; level < names.size(); ++level) {
        if (std::ranges::count(order, names[level]) == 0) continue;
        ensure(next != order.end(), "the loops of a nest have distinct names");
        after[level] = before[std::ranges::find(names, *next++) - names.begin()];
      }
      return reorder_loops(std::move(band), after, place);
    });
  }

  void separate_initial_values_if(const Names& names,
                                  const std::function<bool(const For&, const Place&)>& is_needed) {
    bool must_separate = false;
    rewrite_nests(names, [&](For& nest, const Place& place) -> Body {
      must_separate |= sets_initial_values(nest.body) && is_needed(nest, place);
      return {std::move(nest)};
    });
    if (!must_separate) return;
    rewrite_statements(program_.body, {}, [&](Stmt& stmt, const Place& place) -> std::optional<Body> {
      const bool is_own_loop = stmt.as<For>() && loops_.owns(*stmt.as<For>(), place);
      return is_own_loop ? std::optional(separate_initial_values({.body = {std::move(stmt)}}).body)
                         : std::nullopt;
    });
  }

  /// The variables for new loops, which take the place of the loops `replaced` of `nest`.
  Names new_variables(const Names& names, const Names& replaced, const For& nest, const Place& place) const {
    const auto require_unused = [&](const For& loop) {
      if (std::ranges::count(replaced, loop.variable) > 0 ||
          std::ranges::count(names, loops_.name_of(loop)) == 0) {
        return;
      }
      refuse_argument(concat("'", loops_.tensor(), "' already has a loop '", loops_.name_of(loop), "'"));
    };
    visit_loops(nest.body, place, [&](const For& loop, const Place& inner_place) {
      if (loops_.owns(loop, inner_place)) require_unused(loop);
    });
    for (size_t depth = place.first_loop_of_block; depth < place.loops.size(); ++depth) {
      require_unused(*place.loops[depth]);
    }

    std::set<std::string> taken = loop_variables_in(nest.body);
    for (const std::string& variable : replaced) taken.erase(variable);
    taken.insert(place.variables.begin(), place.variables.end());
    Names variables;
    for (const std::string& name : names) {
      variables.push_back(free_variable(loops_.tensor(), name, taken));
      taken.insert(variables.back());
    }
    return variables;
  }

  Program& program_;
  const TensorLoops loops_;
};

}  // namespace

Program apply_step(Program program, const Step& step) {
  try {
    std::visit(Stepper(program, step.tensor), step.action);
    program = simplify(std::move(program));
    check_nesting(program);
    validate(program);
    return program;
  } catch (const Failure& failure) {
    throw Failure(failure.cause(), concat(to_string(step), ": ", failure.what()));
  }
}

std::vector<std::string> loops_of(const Program& program, const std::string& tensor) {
  return TensorLoops(program, tensor).names();
}

}  // namespace mlc::ir
