#include "loops/tensors.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "loops/ir/simplify.h"
#include "loops/ir/validate.h"
#include "loops/lower_reductions.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Tensors own those that they read, and are destroyed recursively.
constexpr int kLongestChainOfTensors = 1000;
/// Lowering a reduction's loop takes as much stack as this many levels of an expression.
constexpr int kDepthOfLoop = 20;

/// Adds an expression of the reduction to its size, its depth and its free variables.
void account_for(const Expr& part, const Uses& uses, Reduction& reduction,
                 std::set<std::string>& free_variables) {
  int inner_depth = 0;
  ir::visit(part, [&](const Expr& node) {
    if (node.op() == Op::Variable) free_variables.insert(node.name());
    const Reduction* inner = uses.reduction_of(node);
    reduction.size += inner ? inner->size : 1;
    inner_depth = std::max(inner_depth, inner ? inner->depth : 0);
  });
  reduction.depth = std::max(reduction.depth, part.depth() + inner_depth);
}

/// Makes `Y[i] = 0; for k: Y[i] += x` what `compute` would have made of it, a perfect nest with an initial
/// value. `outer` are the loops around `body`, each of which must be one of the indices.
void merge_initial_store(Body& body, std::set<Expr> outer) {
  if (body.size() == 1 && body_of(body[0]) && !body[0].as<If>()) {
    if (const For* loop = body[0].as<For>()) outer.insert(Expr::variable(loop->variable));
    return merge_initial_store(*body_of(body[0]), std::move(outer));
  }
  const Store* first = body.size() == 2 ? body[0].as<Store>() : nullptr;
  if (!first || first->update != Update::Assign || first->value.op() != Op::Constant) return;
  if (outer != std::set(first->indices.begin(), first->indices.end()) ||
      arrays_read(body).contains(first->array))
    return;

  Stmt* inner = &body[1];
  for (For* loop = nullptr; (loop = inner->as<For>()) && loop->is_reduction && loop->body.size() == 1;)
    inner = &loop->body[0];
  Store* update = inner == &body[1] ? nullptr : inner->as<Store>();
  if (!update || update->array != first->array || update->indices != first->indices) return;
  update->initial = first->value;
  body.erase(body.begin());
}

/// Gathers tensors, and puts the blocks of computed ones in an order that works.
class ProgramMaker {
 public:
  Program make(const Body& statements, const Uses& uses, const std::vector<SharedTensor>& outputs) {
    gather(uses);
    gather({.tensors = {outputs.begin(), outputs.end()}});
    program_.symbols.assign(all_uses_.symbols.begin(), all_uses_.symbols.end());
    declare_arrays(outputs);
    for (const Stmt& stmt : statements) {
      Body nest = {stmt};
      compute_tensors_read(nest);
      merge_initial_store(nest, {});
      append_statement(nest[0], all_uses_, program_);
    }
    for (const SharedTensor& output : outputs) compute(*output);
    check_stores(statements);
    return std::move(program_);
  }

 private:
  void gather(const Uses& uses) {
    all_uses_.add(uses);
    for (const SharedTensor& tensor : uses.tensors) {
      const auto [entry, is_new] = tensors_.emplace(tensor->array.name, tensor.get());
      if (is_new) gather(tensor->uses);
      if (entry->second != tensor.get()) {
        throw Failure(Cause::InvalidProgram, concat("two tensors are named '", tensor->array.name, "'"));
      }
    }
  }

  void declare_arrays(const std::vector<SharedTensor>& outputs) {
    for (const auto& [name, tensor] : tensors_) program_.arrays.push_back(tensor->array);
    for (const SharedTensor& output : outputs) {
      if (!output->value && output->array.role != Array::Role::Output) {
        throw Failure(Cause::InvalidProgram,
                      concat("'", output->array.name, "' cannot be an output, since it is not computed"));
      }
      std::ranges::find(program_.arrays, output->array.name, &Array::name)->role = Array::Role::Output;
    }
    std::ranges::stable_sort(program_.arrays, {}, &Array::role);
  }

  /// Also those that the reductions read.
  void compute_tensors_read(const Body& body) {
    for (const std::string& name : arrays_read(body)) {
      if (const auto tensor = tensors_.find(name); tensor != tensors_.end()) compute(*tensor->second);
      const auto reduction = all_uses_.reductions.find(name);
      if (reduction == all_uses_.reductions.end() || !done_.insert(name).second) continue;
      Body parts = {Store{.value = reduction->second->value}};
      for (const Axis& axis : reduction->second->axes)
        parts.emplace_back(For{axis.name, axis.begin, axis.end});
      compute_tensors_read(parts);
    }
  }

  void compute(const TensorDefinition& tensor) {
    if (!tensor.value || !done_.insert(tensor.array.name).second) return;
    std::map<std::string_view, const TensorDefinition*> sources;
    for (const SharedTensor& source : tensor.uses.tensors) sources[source->array.name] = source.get();
    for (const auto& [name, source] : sources) compute(*source);
    append_tensor(tensor, all_uses_, program_);
  }

  void check_stores(const Body& statements) const {
    for (const std::string& name : arrays_written(statements)) {
      if (!tensors_.contains(name) || !tensors_.at(name)->value) continue;
      throw Failure(Cause::InvalidProgram, concat("'", name, "' is computed, and cannot also be stored to"));
    }
    const std::set<std::string> written = arrays_written(program_.body);
    for (const std::string& name : arrays_read(program_.body)) {
      if (written.contains(name) || !tensors_.contains(name) ||
          tensors_.at(name)->array.role != Array::Role::Temporary)
        continue;
      throw Failure(Cause::InvalidProgram, concat("'", name, "' is read, but nothing stores to it"));
    }
  }

  Uses all_uses_;
  std::map<std::string, const TensorDefinition*> tensors_;
  /// The tensors and reductions whose sources have their blocks.
  std::set<std::string> done_;
  Program program_;
};

}  // namespace

void Uses::add(const Uses& other) {
  symbols.insert(other.symbols.begin(), other.symbols.end());
  tensors.insert(other.tensors.begin(), other.tensors.end());
  reductions.insert(other.reductions.begin(), other.reductions.end());
}

const Reduction* Uses::reduction_of(const Expr& node) const {
  const auto found = node.op() == Op::Load ? reductions.find(node.name()) : reductions.end();
  return found == reductions.end() ? nullptr : found->second.get();
}

SharedTensor define_tensor(TensorDefinition tensor) {
  for (const SharedTensor& source : tensor.uses.tensors)
    tensor.height = std::max(tensor.height, source->height + 1);
  if (tensor.height > kLongestChainOfTensors) {
    throw Failure(Cause::LimitExceeded,
                  concat("at most ", kLongestChainOfTensors, " tensors may each read the one before"));
  }
  return std::make_shared<const TensorDefinition>(std::move(tensor));
}

Expr define_reduction(Update update, std::vector<Axis> axes, const Expr& value, Uses& uses) {
  Reduction reduction{update, std::move(axes), value};
  std::set<std::string> free_variables;
  account_for(value, uses, reduction, free_variables);
  for (const Axis& axis : std::views::reverse(reduction.axes)) {
    free_variables.erase(axis.name);
    account_for(axis.begin, uses, reduction, free_variables);
    account_for(axis.end, uses, reduction, free_variables);
    reduction.depth += kDepthOfLoop;
  }
  if (reduction.size > kMaxExprSize || reduction.depth > kMaxExprDepth + kDepthOfLoop) {
    throw Failure(Cause::LimitExceeded,
                  "a reduction is too large: compute a part of it as a tensor of its own");
  }
  reduction.free_variables.assign(free_variables.begin(), free_variables.end());

  static std::atomic<uint64_t> count = 0;
  std::string name = concat(update == Update::Add ? "sum#" : "max#", ++count);
  std::vector<Expr> indices;
  for (const std::string& variable : free_variables) indices.push_back(Expr::variable(variable));
  uses.reductions[name] = std::make_shared<const Reduction>(std::move(reduction));
  return Expr::load(std::move(name), value.type(), std::move(indices));
}

Abbreviations reductions_written_out(const Uses& uses) {
  return [&uses](const Expr& load) -> std::optional<std::string> {
    const Reduction* reduction = uses.reduction_of(load);
    if (!reduction) return std::nullopt;
    const auto print = [&](const Expr& part) {
      return to_string(simplify(part), reductions_written_out(uses));
    };
    std::string text = concat(reduction->update == Update::Add ? "sum(" : "max(", print(reduction->value));
    for (const Axis& axis : reduction->axes) {
      text += concat(" for ", axis.name, " in range(", axis.begin == 0 ? "" : print(axis.begin) + ", ",
                     print(axis.end), ')');
    }
    return text + ')';
  };
}

Store make_store(const Expr& element, const Expr& value) {
  if (value.op() == Op::Add || value.op() == Op::Max) {
    const Expr& change = value[value[0] == element ? 1 : 0];
    if ((value[0] == element || value[1] == element) && !arrays_read({If{change}}).contains(element.name())) {
      return {element.name(), element.operands(), change, value.op() == Op::Add ? Update::Add : Update::Max};
    }
  }
  return {element.name(), element.operands(), value};
}

For make_loop(const Axis& axis, Body body) {
  const auto stores = statements_in<Store>(body);
  const bool is_reduction = !stores.empty() && std::ranges::all_of(stores, [&](const Store* store) {
    return updates_in_place(*store, axis.name);
  });
  return {axis.name, axis.begin, axis.end, LoopKind::Serial, is_reduction, std::move(body)};
}

Program make_program(const Body& statements, const Uses& uses, const std::vector<SharedTensor>& outputs) {
  Program program = ProgramMaker().make(statements, uses, outputs);
  validate(program);
  return simplify(std::move(program));
}

}  // namespace mlc::ir
