#include "loops/affine/access.h"

#include <algorithm>
#include <map>

#include "loops/ir/print.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

class AccessCollector {
 public:
  std::vector<Access> found;

  void collect(const Body& body) {
    for (const Stmt& stmt : body) {
      first_of_statement_ = found.size();
      if (const auto* loop = stmt.as<For>()) {
        collect_loads(loop->begin, here_);
        collect_loads(loop->end, here_);
        collect(*loop);
      } else if (const auto* branch = stmt.as<If>()) {
        collect_loads(branch->condition, here_);
        here_.guards.push_back(branch->condition);
        collect(branch->body);
        here_.guards.pop_back();
      } else if (const auto* block = stmt.as<Block>()) {
        collect(*block);
      } else {
        collect(*stmt.as<Store>(), here_);
      }
    }
  }

  void collect(const For& loop) {
    here_.loops.push_back(&loop);
    collect(loop.body);
    here_.loops.pop_back();
  }

 private:
  void collect(const Block& block) {
    const auto outer_locals = locals_;
    const size_t outer_start = first_loop_of_block_;
    for (const Array& local : block.locals) locals_[local.name] = &local;
    if (!block.name.empty()) first_loop_of_block_ = here_.loops.size();
    collect(block.body);
    locals_ = outer_locals;
    first_loop_of_block_ = outer_start;
  }

  void collect(const Store& store, Access place) {
    if (store.initial) collect(initial_store_of(store), outside_reductions());
    first_of_statement_ = found.size();
    place.tensor = store.array;
    place.determined = store.determined;
    for (const Expr& index : store.indices) collect_loads(index, place);
    collect_loads(store.value, place);
    place.update = store.update;
    add(store.array, store.indices, std::move(place));
  }

  Access outside_reductions() const {
    Access place;
    for (const Expr& guard : here_.guards) {
      place.guards = joined(std::move(place.guards), conjuncts_of(guard));
    }
    for (size_t depth = 0; depth < here_.loops.size(); ++depth) {
      const For* loop = here_.loops[depth];
      if (depth >= first_loop_of_block_ && loop->is_reduction) {
        std::erase_if(place.guards, [&](const Expr& guard) { return mentions(guard, loop->variable); });
      } else {
        place.loops.push_back(loop);
      }
    }
    return place;
  }

  void collect_loads(const Expr& expr, Access& place) {
    if (expr.op() == Op::Select) {
      collect_loads(expr[0], place);
      place.guards.push_back(expr[0]);
      collect_loads(expr[1], place);
      place.guards.back() = negation_of(expr[0]);
      collect_loads(expr[2], place);
      place.guards.pop_back();
      return;
    }
    for (const Expr& operand : expr.operands()) collect_loads(operand, place);
    if (expr.op() != Op::Load) return;
    const auto is_repeat = [&](const Access& other) {
      return other.array == expr.name() && other.indices == expr.operands() && other.guards == place.guards;
    };
    if (std::none_of(found.begin() + first_of_statement_, found.end(), is_repeat)) {
      add(expr.name(), expr.operands(), place);
    }
  }

  void add(const std::string& array, const std::vector<Expr>& indices, Access place) {
    place.array = array;
    place.indices = indices;
    if (const auto local = locals_.find(array); local != locals_.end()) place.local = local->second;
    found.push_back(std::move(place));
  }

  /// Holds the loops and guards around the current statement.
  Access here_;
  size_t first_loop_of_block_ = 0;
  size_t first_of_statement_ = 0;
  std::map<std::string, const Array*> locals_;
};

}  // namespace

Conditions conditions_in(const For& loop) {
  const Expr variable = Expr::variable(loop.variable);
  return {is_at_most(loop.begin, variable), is_less(variable, loop.end)};
}

Conditions conditions_on(const std::vector<std::string>& symbols) {
  Conditions conditions;
  for (const std::string& symbol : symbols) conditions.push_back(is_at_most(0, Expr::variable(symbol)));
  return conditions;
}

std::vector<std::string> Access::variables() const {
  std::vector<std::string> names;
  for (const For* loop : loops) names.push_back(loop->variable);
  return names;
}

Conditions Access::conditions() const {
  Conditions bounds;
  for (const For* loop : loops) bounds = joined(std::move(bounds), conditions_in(*loop));
  return joined(std::move(bounds), guards);
}

Ranges Access::ranges(Ranges outer) const {
  for (const For* loop : loops) outer[loop->variable] = range_of(*loop, outer);
  return outer;
}

std::vector<Access> accesses_in(const Body& body) {
  AccessCollector collector;
  collector.collect(body);
  return std::move(collector.found);
}

std::vector<Access> accesses_in(const For& loop) {
  AccessCollector collector;
  collector.collect(loop);
  return std::move(collector.found);
}

std::string to_string(const Access& access) {
  return concat(access.array, '[', join(access.indices, ", ", excerpt_of), ']');
}

}  // namespace mlc::ir
