#include "loops/ir/program.h"

#include <algorithm>
#include <utility>

#include "support/arithmetic.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Takes the initial values from the stores of `stmt`, and appends to `setup` the statements that assign
/// them: its own, less the reduction loops and the conditions on those. Named blocks look after themselves.
void take_initial_values(Stmt& stmt, std::vector<std::string> reduced, Body& setup) {
  if (auto* store = stmt.as<Store>()) {
    if (store->initial) setup.emplace_back(initial_store_of(*store));
    store->initial.reset();
    return;
  }
  if (stmt.as<Block>() && !stmt.as<Block>()->name.empty()) return;

  const For* loop = stmt.as<For>();
  if (loop && loop->is_reduction) reduced.push_back(loop->variable);
  Body inner;
  for (Stmt& child : *body_of(stmt)) take_initial_values(child, reduced, inner);
  if (inner.empty()) return;

  std::vector<Expr> guards = conjuncts_of(stmt.as<If>() ? stmt.as<If>()->condition : truth(true));
  for (const std::string& name : reduced)
    std::erase_if(guards, [&](const Expr& part) { return mentions(part, name); });
  const Expr guard = joined_by(Op::And, guards);
  if (loop && !loop->is_reduction) {
    const LoopKind kind = loop->kind == LoopKind::Contraction ? LoopKind::Serial : loop->kind;
    setup.emplace_back(For{loop->variable, loop->begin, loop->end, kind, false, std::move(inner)});
  } else if (guard.as_integer() != 1) {
    setup.emplace_back(If{guard, std::move(inner)});
  } else {
    std::ranges::move(inner, std::back_inserter(setup));
  }
}

void separate_in(Body& body) {
  for (Stmt& stmt : std::exchange(body, {})) {
    const For* loop = stmt.as<For>();
    if (stmt.as<Store>() || (loop && (loop->is_reduction || loop->kind == LoopKind::Contraction))) {
      take_initial_values(stmt, {}, body);
    }
    if (Body* inner = body_of(stmt)) separate_in(*inner);
    body.push_back(std::move(stmt));
  }
}

}  // namespace

std::vector<Array> arguments_of(const Program& program) {
  std::vector<Array> arguments = program.arrays;
  std::erase_if(arguments, [](const Array& array) { return array.role == Array::Role::Temporary; });
  return arguments;
}

Shape constant_shape(const Array& array) {
  Shape shape;
  for (const Expr& extent : array.shape) {
    ensure(extent.as_integer().has_value(), "the symbols of a shape are bound");
    shape.push_back(extent.integer());
  }
  const auto refuse = [&](Cause cause, std::string_view fault) {
    throw Failure(cause, concat("the shape of '", array.name, "', ", format_shape(shape), ", ", fault));
  };
  int64_t bytes = bytes_of(array.type);
  for (const int64_t extent : shape) {
    if (extent < 0) refuse(Cause::WrongShape, "has a negative extent");
    if (extent > kMaxSize / bytes) refuse(Cause::LimitExceeded, "is too large to address");
    bytes *= std::max<int64_t>(extent, 1);
  }
  return shape;
}

Program bind_symbols(Program program, const Sizes& sizes) {
  Substitution values;
  for (const std::string& symbol : program.symbols) {
    const auto found = sizes.find(symbol);
    if (found == sizes.end())
      throw Failure(Cause::WrongShape, concat("the size '", symbol, "' has no value"));
    if (found->second < 0 || found->second > kMaxSymbolValue) {
      throw Failure(Cause::WrongShape,
                    concat("the size '", symbol, "' is ", found->second, ", but must be between 0 and 2^40"));
    }
    values.emplace(symbol, found->second);
  }
  program.symbols.clear();
  for (Array& array : program.arrays) {
    for (Expr& extent : array.shape) extent = substitute(extent, values);
    constant_shape(array);
  }
  program.body = substitute(std::move(program.body), values);
  return program;
}

Program separate_initial_values(Program program) {
  separate_in(program.body);
  return program;
}

}  // namespace mlc::ir
