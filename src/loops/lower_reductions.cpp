#include "loops/lower_reductions.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "loops/ir/facts.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

Stmt inside_loops(const std::vector<Axis>& axes, bool is_reduction, Stmt stmt) {
  for (const Axis& axis : std::views::reverse(axes)) {
    For loop{axis.name, axis.begin, axis.end, LoopKind::Serial, is_reduction};
    loop.body.push_back(std::move(stmt));
    stmt = std::move(loop);
  }
  return stmt;
}

std::vector<Expr> variables_of_axes(const std::vector<Axis>& axes) {
  std::vector<Expr> variables;
  for (const Axis& axis : axes) variables.push_back(Expr::variable(axis.name));
  return variables;
}

class ReductionLowering {
 public:
  ReductionLowering(const Uses& uses, Program& program, std::string owner)
      : uses_(uses), program_(program), owner_(std::move(owner)) {
    place_.variables = {program.symbols.begin(), program.symbols.end()};
  }

  void append_block(const std::string& name, const std::vector<Axis>& axes, const Expr& value) {
    const Place outer_place =
        std::exchange(place_, {{program_.symbols.begin(), program_.symbols.end()}, axes});
    for (const Axis& axis : axes) place_.variables.insert(axis.name);
    Stmt nest = inside_loops(axes, false, lower(store_or_reduce(name, variables_of_axes(axes), value)));
    program_.body.emplace_back(Block{name, {}, {std::move(nest)}});
    place_ = outer_place;
  }

  /// The statement without reductions, perhaps in a block that first computes them into locals.
  Stmt lower(Stmt stmt) {
    const Place outer_place = place_;
    Prelude prelude;
    for_own_expressions(stmt, [&](Expr& expr) { expr = extract(expr, truth(true), prelude); });
    if (const auto* loop = stmt.as<For>()) {
      place_.is_conditional = place_.is_conditional || !depends_only_on({}, loop->end - loop->begin);
      place_.variables.insert(loop->variable);
    }
    if (Body* body = body_of(stmt)) {
      for (Stmt& inner : *body) inner = lower(std::move(inner));
    }
    place_ = outer_place;
    if (prelude.block.body.empty()) return stmt;
    prelude.block.body.push_back(std::move(stmt));
    return std::move(prelude.block);
  }

 private:
  struct Place {
    /// The symbols and loops around it.
    std::set<std::string> variables;
    /// Those of the tensor that is being computed, if there is one.
    std::optional<std::vector<Axis>> axes;
    /// Whether it is reached for only some values of these axes.
    bool is_conditional = false;
  };

  struct Prelude {
    Block block;
    /// The local that holds each reduction, under each condition.
    std::map<std::pair<Expr, Expr>, Expr> results;
  };

  /// The reduction that `node` stands for, in the variables of this place. Its axes avoid their names.
  Reduction instantiate(const Expr& node, std::set<std::string> taken) const {
    Reduction reduction = *uses_.reduction_of(node);
    Substitution values;
    for (size_t index = 0; index < node.operands().size(); ++index)
      values[reduction.free_variables[index]] = node[index];
    for (Axis& axis : reduction.axes) {
      std::string name = axis.name;
      for (int number = 2; !taken.insert(name).second; ++number) name = concat(axis.name, '.', number);
      Axis renamed{name, substitute(axis.begin, values), substitute(axis.end, values)};
      values[axis.name] = Expr::variable(name);
      axis = std::move(renamed);
    }
    reduction.value = substitute(reduction.value, values);
    return reduction;
  }

  Stmt store_or_reduce(const std::string& array, const std::vector<Expr>& indices, const Expr& value) const {
    if (!uses_.reduction_of(value)) return Store{array, indices, value};
    const Reduction reduction = instantiate(value, place_.variables);
    return inside_loops(reduction.axes, true,
                        Store{array, indices, reduction.value, reduction.update,
                              identity_of(reduction.update, value.type())});
  }

  /// Replaces the reductions in an expression that is evaluated where `guard` holds.
  Expr extract(const Expr& expr, const Expr& guard, Prelude& prelude) {
    const auto is_reduction = [&](const Expr& node) { return uses_.reduction_of(node) != nullptr; };
    if (is_reduction(expr))
      return can_hoist(expr, guard) ? hoist(expr) : compute_locally(expr, guard, prelude);
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) {
      Expr inner_guard = guard;
      if (expr.op() == Op::Select && !operands.empty() && any_node(operand, is_reduction)) {
        const Expr taken = operands.size() == 1 ? operands[0] : negation_of(operands[0]);
        inner_guard = Expr::apply(Op::Select, {guard, taken, truth(false)});
      }
      operands.push_back(extract(operand, inner_guard, prelude));
    }
    return expr.with_operands(std::move(operands));
  }

  bool can_hoist(const Expr& node, const Expr& guard) const {
    if (!place_.axes || !depends_only_on(*place_.axes, node)) return false;
    if (!place_.is_conditional && guard.as_integer() == 1) return true;
    Facts facts(ranges_of_symbols(program_));
    for (const Axis& axis : *place_.axes) facts.enter({axis.name, axis.begin, axis.end});
    return stays_inside_arrays(node, facts, place_.variables);
  }

  Expr hoist(const Expr& node) {
    if (const auto known = hoisted_.find(node); known != hoisted_.end()) return known->second;
    std::vector<Axis> axes = *place_.axes;
    std::erase_if(axes, [&](const Axis& axis) { return !mentions(node, axis.name); });
    Array array{fresh_name(node), node.type()};
    for (const Axis& axis : axes) array.shape.push_back(axis.end);
    program_.arrays.push_back(array);
    append_block(array.name, axes, node);
    return hoisted_[node] = Expr::load(array.name, array.type, variables_of_axes(axes));
  }

  Expr compute_locally(const Expr& node, const Expr& guard, Prelude& prelude) {
    if (const auto known = prelude.results.find({node, guard}); known != prelude.results.end())
      return known->second;
    const Array local{fresh_name(node), node.type()};
    const bool is_guarded = guard.as_integer() != 1;
    const bool was_conditional = std::exchange(place_.is_conditional, place_.is_conditional || is_guarded);
    Stmt computation = Block{local.name, {}, {lower(store_or_reduce(local.name, {}, node))}};
    place_.is_conditional = was_conditional;
    prelude.block.locals.push_back(local);
    prelude.block.body.push_back(is_guarded ? If{guard, {std::move(computation)}} : std::move(computation));
    return prelude.results[{node, guard}] = Expr::load(local.name, local.type, {});
  }

  bool stays_inside_arrays(const Expr& expr, const Facts& facts,
                           const std::set<std::string>& variables) const {
    if (uses_.reduction_of(expr)) {
      const Reduction reduction = instantiate(expr, variables);
      Facts inner_facts = facts;
      std::set<std::string> inner_variables = variables;
      for (const Axis& axis : reduction.axes) {
        if (contains(axis.begin, Op::Load) || contains(axis.end, Op::Load)) return false;
        inner_facts.enter({axis.name, axis.begin, axis.end});
        inner_variables.insert(axis.name);
      }
      return stays_inside_arrays(reduction.value, inner_facts, inner_variables);
    }
    for (size_t axis = 0; expr.op() == Op::Load && axis < expr.operands().size(); ++axis) {
      const Expr& extent = std::ranges::find(program_.arrays, expr.name(), &Array::name)->shape[axis];
      if (!facts.proves_at_most(0, expr[axis]) || !facts.proves_at_most(expr[axis], extent, 1)) return false;
    }
    return std::ranges::all_of(
        expr.operands(), [&](const Expr& operand) { return stays_inside_arrays(operand, facts, variables); });
  }

  /// Whether every variable is a symbol or one of these axes.
  bool depends_only_on(const std::vector<Axis>& axes, const Expr& expr) const {
    return std::ranges::all_of(variables_in({expr}), [&](const std::string& name) {
      return uses_.symbols.contains(name) || std::ranges::count(axes, name, &Axis::name) > 0;
    });
  }

  std::string fresh_name(const Expr& node) {
    if (names_.empty()) {
      for (const Array& array : program_.arrays) names_.insert(array.name);
      for (const Block* block : statements_in<Block>(program_.body)) names_.insert(block->name);
    }
    const std::string stem =
        concat(owner_, uses_.reduction_of(node)->update == Update::Add ? ".sum" : ".max");
    std::string name = stem;
    for (int number = 2; !names_.insert(name).second; ++number) name = concat(stem, number);
    return name;
  }

  const Uses& uses_;
  Program& program_;
  std::string owner_;
  Place place_;
  std::set<std::string> names_;
  std::map<Expr, Expr> hoisted_;
};

}  // namespace

void append_tensor(const TensorDefinition& tensor, const Uses& uses, Program& program) {
  ReductionLowering(uses, program, tensor.array.name)
      .append_block(tensor.array.name, tensor.axes, *tensor.value);
}

void append_statement(const Stmt& stmt, const Uses& uses, Program& program) {
  const std::set<std::string> written = arrays_written({stmt});
  program.body.push_back(
      ReductionLowering(uses, program, written.empty() ? "" : *written.begin()).lower(stmt));
}

}  // namespace mlc::ir
