#include "loops/jit/lower/lane_analysis.h"

#include <algorithm>
#include <bit>

#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

/// The bytes of the widest value that differs from lane to lane.
int widest_value(const Expr& expr, const std::string& variable, const Ranges& ranges) {
  if (!mentions(expr, variable) || stride_of_comparison(expr, variable, ranges)) return 0;
  int widest = ir::bytes_of(expr.type());
  if (expr.op() == Op::Load || (expr.op() == Op::Cast && is_short_index(expr[0], variable, ranges)))
    return widest;
  for (const Expr& operand : expr.operands())
    widest = std::max(widest, widest_value(operand, variable, ranges));
  return widest;
}

int widest_value(const Body& body, const std::string& variable, const Ranges& ranges) {
  int widest = 4;
  for (const ir::Stmt& stmt : body) {
    if (const auto* store = stmt.as<ir::Store>()) {
      widest =
          std::max({widest, ir::bytes_of(store->value.type()), widest_value(store->value, variable, ranges)});
    } else if (const auto* loop = stmt.as<For>()) {
      widest = std::max(widest, widest_value(loop->body, variable, ranges_inside(*loop, ranges)));
    } else if (const auto* branch = stmt.as<ir::If>()) {
      widest = std::max({widest, widest_value(branch->condition, variable, ranges),
                         widest_value(branch->body, variable, ranges)});
    }
  }
  return widest;
}

/// Roughly, its vector instructions.
int64_t operations_in(const Expr& expr) {
  constexpr int64_t kTranscendental = 20;
  if (expr.op() == Op::Load) return 1;
  int64_t count = expr.op() >= Op::Exp ? kTranscendental : 1;
  for (const Expr& operand : expr.operands()) count += operations_in(operand);
  return count;
}

}  // namespace

bool compares_indices(const Expr& expr, const Ranges& ranges) {
  return is_comparison(expr.op()) && std::ranges::all_of(expr.operands(), [&](const Expr& side) {
           return side.type() == Type::Int64 && interval_of(side, ranges).is_within(-kMaxSize, kMaxSize);
         });
}

std::optional<int64_t> stride_of_comparison(const Expr& expr, const std::string& variable,
                                            const Ranges& ranges) {
  return compares_indices(expr, ranges) ? stride_of(expr[1] - expr[0], variable) : std::nullopt;
}

bool is_short_index(const Expr& expr, const std::string& variable, const Ranges& ranges) {
  return expr.type() == Type::Int64 && stride_of(expr, variable) &&
         interval_of(expr, ranges).is_within(INT32_MIN, INT32_MAX);
}

bool is_strided(const Expr& load, const std::string& variable) {
  const int64_t stride = contains(load[0], Op::Load) ? 0 : stride_of(load[0], variable).value_or(0);
  return stride > 1 || stride < -1;
}

Rows rows_in(const Expr& value, const std::string& lane_variable, const Ranges& other_passes) {
  Rows rows;
  // Of a selection, only the condition is sure to be computed.
  for (std::vector<Expr> sure = {value}; !sure.empty();) {
    const Expr node = sure.back();
    sure.pop_back();
    if (node.op() == Op::Load && is_strided(node, lane_variable)) rows[node] = {0, 0};
    std::ranges::copy_n(node.operands().begin(), node.op() == Op::Select ? 1 : std::ssize(node.operands()),
                        std::back_inserter(sure));
  }
  for (auto& [load, row] : rows) {
    const auto is_loaded = [&, &center = load](int64_t distance) {
      return rows.contains(center.with_operands({to_expr(to_linear(center[0] + distance))}));
    };
    while (is_loaded(row.lowest - 1)) --row.lowest;
    while (is_loaded(row.highest + 1)) ++row.highest;
    for (const auto& [variable, passes] : other_passes) {
      if (stride_of(load[0], variable) == 1) row = {row.lowest + passes.lowest, row.highest + passes.highest};
    }
  }
  return rows;
}

int64_t most_passes(const For& loop, const Ranges& ranges) {
  return std::clamp<int64_t>(interval_of(loop.end - loop.begin, ranges).highest, 0, kMaxSize);
}

std::optional<int64_t> constant_passes(const For& loop) {
  const Linear extent = ir::to_linear(loop.end - loop.begin);
  return extent.terms.empty() ? std::optional(std::clamp<int64_t>(extent.constant, 0, kMaxSize))
                              : std::nullopt;
}

bool accumulates(const Body& body, const std::string& variable) {
  return std::ranges::any_of(statements_in<ir::Store>(body),
                             [&](const ir::Store* store) { return updates_in_place(*store, variable); });
}

int lanes_of(const For& loop, const Ranges& ranges, Target target) {
  const int widest = widest_value(loop.body, loop.variable, ranges_inside(loop, ranges));
  const uint64_t enough = std::bit_ceil(static_cast<uint64_t>(most_passes(loop, ranges)));
  return static_cast<int>(std::min<uint64_t>(facts_of(target).vector_bytes / widest, enough));
}

bool is_tile_loop(const For& loop, const Ranges& ranges, Target target) {
  if (loop.kind == LoopKind::Serial) return false;
  const std::optional<int64_t> passes = constant_passes(loop);
  return passes &&
         (loop.kind == LoopKind::Unrolled || *passes <= kMostVectorsInTile * lanes_of(loop, ranges, target));
}

BodySize size_of(const Body& body, const Ranges& ranges, Target target) {
  BodySize size;
  for (const ir::Stmt& stmt : body) {
    BodySize part{1};
    int64_t copies = 1;
    if (const auto* store = stmt.as<ir::Store>()) {
      part.operations = 1 + operations_in(store->value);
    } else if (const auto* loop = stmt.as<For>()) {
      part = size_of(loop->body, ranges_inside(*loop, ranges), target);
      if (is_tile_loop(*loop, ranges, target)) {
        copies = ceil_div(*constant_passes(*loop),
                          loop->kind == LoopKind::Vectorized ? lanes_of(*loop, ranges, target) : 1);
      } else {
        part.has_loops = true;
      }
    } else {
      part = size_of(*body_of(stmt), ranges, target);
    }
    size = {size.stores + copies * part.stores, size.operations + copies * part.operations,
            size.has_loops || part.has_loops};
  }
  return size;
}

}  // namespace mlc::jit
