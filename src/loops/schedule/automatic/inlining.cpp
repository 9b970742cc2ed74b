#include <algorithm>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/producer.h"

namespace mlc::ir {
namespace {

/// Of writing an element to memory and reading it back.
constexpr double kRoundTripCost = 12;
/// These keep the compile time small, and stay well inside the limits of an expression.
constexpr int kMostInlinedNodes = 2000;
constexpr int kDeepestInlinedValue = 200;

double executions_of(const Access& access) {
  double count = 1;
  const Ranges ranges = access.ranges({});
  for (const For* loop : access.loops) count *= static_cast<double>(passes_of(*loop, ranges));
  return count;
}

/// The value that a statement assigns, if that is all it does.
std::optional<Expr> assigned_value(const Stmt& stmt) {
  if (const auto* store = stmt.as<Store>()) {
    return store->update == Update::Assign && !store->initial ? std::optional(store->value) : std::nullopt;
  }
  return body_of(stmt)->size() == 1 ? assigned_value(body_of(stmt)->front()) : std::nullopt;
}

int count_dense_products(const Body& body, const Place& place) {
  int count = 0;
  for (const Stmt& stmt : body) {
    if (stmt.as<For>() && is_dense_product(*stmt.as<For>(), place)) {
      ++count;
    } else if (const Body* inner = body_of(stmt)) {
      count += count_dense_products(*inner, place.inside(stmt));
    }
  }
  return count;
}

/// Tries the statement at this position of the program.
bool inline_if_it_pays(Program& program, size_t position, const AutomaticOptions& options) {
  const Stmt& producer = program.body[position];
  const std::optional<Expr> value = assigned_value(producer);
  if (!value || value->depth() > kDeepestInlinedValue || is_left_alone(producer, options)) return false;
  const Body alone = {producer};
  const Access write = accesses_in(alone).back();
  const auto array = std::ranges::find(program.arrays, write.array, &Array::name);
  if (array == program.arrays.end() || array->role != Array::Role::Temporary) return false;

  Body readers;
  for (const Stmt& stmt : program.body) {
    if (count_loads({stmt}, write.array) == 0) continue;
    if (is_left_alone(stmt, options)) return false;
    readers.push_back(stmt);
  }
  if (count_loads(readers, write.array) > std::max(kMostInlinedNodes / value->size(), 1)) return false;
  double reads = 0;
  for (const Access& access : accesses_in(readers))
    reads += access.array == write.array ? executions_of(access) : 0;
  const double repeats = reads / std::max(executions_of(write), 1.0) - 1;

  // The contraction engine takes any strides, so it needs no copy of an operand.
  const Place top = Place::top_of(program);
  const bool is_view_for_engine =
      value->op() == Op::Load && count_dense_products(readers, top) == std::ssize(readers);
  if (!is_view_for_engine && repeats * cost_of(*value) > kRoundTripCost) return false;

  Program inlined = program;
  if (!attempt([&] { inline_producer(inlined, write.array); })) return false;
  if (repeats > 0 && count_dense_products(inlined.body, top) < count_dense_products(program.body, top))
    return false;
  program = std::move(inlined);
  return true;
}

}  // namespace

void inline_cheap_producers(Program& program, const AutomaticOptions& options) {
  for (size_t position = 0; position < program.body.size();) {
    if (!inline_if_it_pays(program, position, options)) ++position;
  }
}

}  // namespace mlc::ir
