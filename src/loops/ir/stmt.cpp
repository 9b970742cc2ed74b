#include "loops/ir/stmt.h"

#include <array>
#include <cmath>
#include <utility>

namespace mlc::ir {
namespace {

/// Calls `action` on the expressions of a statement, const or not, but not on those of its body.
template <typename Statement, typename Action>
void for_own_expressions(Statement& stmt, const Action& action) {
  if (auto* loop = stmt.template as<For>()) {
    action(loop->begin);
    action(loop->end);
  } else if (auto* store = stmt.template as<Store>()) {
    for (auto& index : store->indices) action(index);
    action(store->value);
    if (store->initial) action(*store->initial);
  } else if (auto* branch = stmt.template as<If>()) {
    action(branch->condition);
  } else {
    for (auto& local : stmt.template as<Block>()->locals) {
      for (auto& extent : local.shape) action(extent);
    }
  }
}

}  // namespace

Expr identity_of(Update update, Type type) {
  if (update == Update::Add) return Expr::constant(type, 0);
  if (is_real(type)) return Expr::constant(type, -HUGE_VAL);
  return Expr::integer_constant(type, type == Type::Int32 ? INT32_MIN : INT64_MIN);
}

std::string_view name_of(LoopKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"serial", "unrolled", "vectorized", "parallel", "contraction", "blockIdx.x", "blockIdx.y",
       "blockIdx.z", "threadIdx.x", "threadIdx.y", "threadIdx.z"});
  return kNames[static_cast<size_t>(kind)];
}

const Body* body_of(const Stmt& stmt) {
  if (const auto* loop = stmt.as<For>()) return &loop->body;
  if (const auto* branch = stmt.as<If>()) return &branch->body;
  if (const auto* block = stmt.as<Block>()) return &block->body;
  return nullptr;
}

Body* body_of(Stmt& stmt) { return const_cast<Body*>(body_of(std::as_const(stmt))); }

void visit(const Body& body, const std::function<void(const Stmt&)>& visitor) {
  for (const Stmt& stmt : body) {
    visitor(stmt);
    if (const Body* inner = body_of(stmt)) visit(*inner, visitor);
  }
}

void visit_expressions(const Body& body, const std::function<void(const Expr&)>& visitor) {
  ir::visit(body, [&](const Stmt& stmt) { for_own_expressions(stmt, visitor); });
}

Body map_expressions(Body body, const std::function<Expr(const Expr&)>& mapper) {
  for (Stmt& stmt : body) {
    for_own_expressions(stmt, [&](Expr& expr) { expr = mapper(expr); });
    if (Body* inner = body_of(stmt)) *inner = map_expressions(std::move(*inner), mapper);
  }
  return body;
}

Body substitute(Body body, const Substitution& variables) {
  return map_expressions(std::move(body), [&](const Expr& expr) { return substitute(expr, variables); });
}

std::set<std::string> arrays_read(const Body& body) {
  std::set<std::string> names;
  visit_expressions(body, [&](const Expr& expr) {
    ir::visit(expr, [&](const Expr& node) {
      if (node.op() == Op::Load) names.insert(node.name());
    });
  });
  return names;
}

std::set<std::string> arrays_written(const Body& body) {
  std::set<std::string> names;
  ir::visit(body, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>()) names.insert(store->array);
  });
  return names;
}

}  // namespace mlc::ir
