#include "loops/ir/stmt.h"

#include <array>
#include <cmath>
#include <utility>

namespace mlc::ir {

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

void for_own_expressions(Stmt& stmt, const std::function<void(Expr&)>& action) {
  if (auto* loop = stmt.as<For>()) {
    action(loop->begin);
    action(loop->end);
  } else if (auto* store = stmt.as<Store>()) {
    for (Expr& index : store->indices) action(index);
    for (Expr& variable : store->determined) action(variable);
    action(store->value);
    if (store->initial) action(*store->initial);
  } else if (auto* branch = stmt.as<If>()) {
    action(branch->condition);
  } else {
    for (Array& local : stmt.as<Block>()->locals) std::ranges::for_each(local.shape, action);
  }
}

void visit_expressions(const Body& body, const std::function<void(const Expr&)>& visitor) {
  ir::visit(body, [&](const Stmt& stmt) { for_own_expressions(const_cast<Stmt&>(stmt), std::ref(visitor)); });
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

Body map_accesses(Body body, const std::function<void(std::string&, std::vector<Expr>&)>& change) {
  const auto change_load = [&](const Expr& node) {
    if (node.op() != Op::Load) return node;
    std::string array = node.name();
    std::vector<Expr> indices = node.operands();
    change(array, indices);
    return Expr::load(std::move(array), node.type(), std::move(indices));
  };
  body = map_expressions(std::move(body), [&](const Expr& expr) { return rewrite(expr, change_load); });
  for (Store* store : statements_in<Store>(body)) change(store->array, store->indices);
  return body;
}

std::vector<Expr> loads_in(const Body& body) {
  std::vector<Expr> loads;
  visit_expressions(body, [&](const Expr& expr) {
    ir::visit(expr, [&](const Expr& node) {
      if (node.op() == Op::Load) loads.push_back(node);
    });
  });
  return loads;
}

std::set<std::string> arrays_read(const Body& body) {
  std::set<std::string> names;
  for (const Expr& load : loads_in(body)) names.insert(load.name());
  return names;
}

std::set<std::string> arrays_written(const Body& body) {
  std::set<std::string> names;
  for (const Store* store : statements_in<Store>(body)) names.insert(store->array);
  return names;
}

std::set<std::string> arrays_touched(const Body& body) {
  std::set<std::string> names = arrays_read(body);
  names.merge(arrays_written(body));
  return names;
}

bool sets_initial_values(const Body& body) {
  return std::ranges::any_of(statements_in<Store>(body),
                             [](auto* store) { return store->initial.has_value(); });
}

}  // namespace mlc::ir
