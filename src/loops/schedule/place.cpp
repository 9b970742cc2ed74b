#include "loops/schedule/place.h"

#include <algorithm>
#include <iterator>

#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {

Place Place::top_of(const Program& program) {
  return {.variables = {program.symbols.begin(), program.symbols.end()},
          .known = conditions_on(program.symbols),
          .facts = ranges_of_symbols(program),
          .arrays = std::make_shared<std::vector<Array>>(program.arrays)};
}

Place Place::inside(const For& loop) const {
  Place inner = *this;
  inner.loops.push_back(&loop);
  inner.variables.insert(loop.variable);
  if (!loop.is_reduction) inner.known = joined(std::move(inner.known), conditions_in(loop));
  inner.facts.enter(loop);
  return inner;
}

Place Place::inside(const Stmt& stmt) const {
  if (const auto* loop = stmt.as<For>()) return inside(*loop);
  Place inner = stmt.as<Block>() ? with_locals(stmt.as<Block>()->locals) : *this;
  if (const auto* named = stmt.as<Block>(); named && !named->name.empty()) {
    inner.block = named->name;
    inner.first_loop_of_block = loops.size();
  }
  if (const auto* branch = stmt.as<If>()) {
    for (const Expr& part : conjuncts_of(branch->condition)) {
      const auto is_reduced = [&](const For* loop) {
        return loop->is_reduction && mentions(part, loop->variable);
      };
      if (std::ranges::none_of(loops, is_reduced)) inner.known.push_back(part);
    }
  }
  return inner;
}

Place Place::with_locals(const std::vector<Array>& locals) const {
  if (locals.empty()) return *this;
  std::vector<Array> outer = *arrays;
  std::erase_if(outer,
                [&](const Array& array) { return std::ranges::count(locals, array.name, &Array::name) > 0; });
  Place inner = *this;
  inner.arrays = std::make_shared<std::vector<Array>>(joined(std::move(outer), locals));
  return inner;
}

int rewrite_statements(Body& body, const Place& place, const Rewriter& rewriter) {
  int count = 0;
  Body result;
  for (Stmt& stmt : body) {
    if (std::optional<Body> replacement = rewriter(stmt, place)) {
      std::ranges::move(*replacement, std::back_inserter(result));
      ++count;
      continue;
    }
    const int inner = body_of(stmt) ? rewrite_statements(*body_of(stmt), place.inside(stmt), rewriter) : 0;
    For* loop = stmt.as<For>();
    if (inner > 0 && loop && loop->kind == LoopKind::Contraction) loop->kind = LoopKind::Serial;
    count += inner;
    result.push_back(std::move(stmt));
  }
  body = std::move(result);
  return count;
}

void visit_loops(const Body& body, const Place& place,
                 const std::function<void(const For&, const Place&)>& visitor) {
  for (const Stmt& stmt : body) {
    if (const auto* loop = stmt.as<For>()) visitor(*loop, place);
    if (const Body* inner = body_of(stmt)) visit_loops(*inner, place.inside(stmt), visitor);
  }
}

std::set<std::string> loop_variables_in(const Body& body) {
  std::set<std::string> variables;
  for (const For* loop : statements_in<For>(body)) variables.insert(loop->variable);
  return variables;
}

TensorLoops::TensorLoops(const Program& program, std::string tensor) : tensor_(std::move(tensor)) {
  std::set<std::string> tensors = arrays_written(program.body);
  for (const Block* block : statements_in<Block>(program.body)) {
    if (!block->name.empty()) tensors.insert(block->name);
    has_block_with_loops_ |= block->name == tensor_ && !loop_variables_in(block->body).empty();
  }
  if (!tensors.contains(tensor_)) {
    throw Failure(Cause::UnknownName, concat("no loops compute a tensor '", tensor_, "'",
                                             tensors.empty() ? "" : "; they compute ", join(tensors, ", ")));
  }
  visit_loops(program.body, {}, [&](const For& loop, const Place& place) {
    if (owns(loop, place) && std::ranges::count(names_, name_of(loop)) == 0) names_.push_back(name_of(loop));
  });
}

void TensorLoops::require(const std::string& name) const {
  if (std::ranges::count(names_, name) > 0) return;
  throw Failure(Cause::UnknownName,
                concat("'", tensor_, "' has no loop '", name, "'; ",
                       names_.empty() ? "it has no loops" : "its loops are ", join(names_, ", ")));
}

bool TensorLoops::owns(const For& loop, const Place& place) const {
  if (place.block == tensor_) return true;
  // Statements that were built by hand need not be in a block, or have theirs inside their loops.
  if (has_block_with_loops_) return place.block.empty() && arrays_written(loop.body) == std::set{tensor_};
  return arrays_written(loop.body).contains(tensor_) ||
         std::ranges::count(statements_in<Block>(loop.body), tensor_, &Block::name) > 0;
}

std::string TensorLoops::name_of(const For& loop) const {
  const std::string& variable = loop.variable;
  if (!variable.starts_with(tensor_ + '.')) return variable;
  const std::string name = variable.substr(tensor_.size() + 1);
  return name.substr(0, name.find_last_not_of('\'') + 1);
}

std::string free_variable(const std::string& tensor, const std::string& name,
                          const std::set<std::string>& taken) {
  std::string variable = name;
  if (taken.contains(variable) && !tensor.empty() && !variable.starts_with(tensor + '.')) {
    variable = concat(tensor, '.', name);
  }
  while (taken.contains(variable)) variable += '\'';
  return variable;
}

void free_variables(Body& body, const std::string& tensor, const std::set<std::string>& taken) {
  for (Stmt& stmt : body) {
    if (!body_of(stmt)) continue;
    For* loop = stmt.as<For>();
    if (loop && taken.contains(loop->variable)) {
      std::set<std::string> in_use = loop_variables_in(loop->body);
      in_use.insert(taken.begin(), taken.end());
      const std::string variable = free_variable(tensor, loop->variable, in_use);
      loop->body = substitute(std::move(loop->body), {{loop->variable, Expr::variable(variable)}});
      loop->variable = variable;
    }
    std::set<std::string> inner = taken;
    if (loop) inner.insert(loop->variable);
    const Block* block = stmt.as<Block>();
    free_variables(*body_of(stmt), block && !block->name.empty() ? block->name : tensor, inner);
  }
}

void refuse_step(const std::string& reason) { throw Failure(Cause::IllegalSchedule, reason); }

}  // namespace mlc::ir
