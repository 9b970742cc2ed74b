#include "loops/jit/lower/prefetches.h"

#include <algorithm>

#include "loops/jit/lower/lane_analysis.h"

namespace mlc::jit {
namespace {

using ir::Expr;

/// The loads with which the loop's own stores go along rows, a fourth of L2 at most, of arrays larger than
/// L2.
std::vector<Expr> rows_read(const ir::For& loop, const Storages& arrays, const ir::Ranges& ranges) {
  std::vector<Expr> rows;
  const auto look_at = [&](const Expr& expr) {
    if (expr.op() != ir::Op::Load || contains(expr[0], ir::Op::Load) ||
        stride_of(expr[0], loop.variable) != 1)
      return;
    const Storage& array = arrays.at(expr.name());
    if (array.elements > array.cached_elements && most_passes(loop, ranges) <= array.cached_elements / 4)
      rows.push_back(expr);
  };
  for (const ir::Stmt& stmt : loop.body) {
    if (const auto* store = stmt.as<ir::Store>()) ir::visit(store->value, look_at);
  }
  return rows;
}

}  // namespace

Prefetches prefetches_of_next_pass(const ir::For& outer, const Storages& arrays, const ir::Ranges& ranges,
                                   Target target) {
  struct Reader {
    const ir::For* loop;
    /// 0 for the first.
    int64_t operations;
    Expr row;
  };
  std::map<std::string, Reader> busiest;
  for (const ir::Stmt& stmt : outer.body) {
    const auto* loop = stmt.as<ir::For>();
    if (loop == nullptr || loop->kind != ir::LoopKind::Vectorized) continue;
    for (const Expr& row : rows_read(*loop, arrays, ranges)) {
      Reader& reader = busiest.emplace(row.name(), Reader{loop, 0, row}).first->second;
      const int64_t operations = size_of(loop->body, ranges_inside(*loop, ranges), target).operations;
      if (reader.loop != loop && operations > reader.operations) reader = {loop, operations, row};
    }
  }
  Prefetches prefetches;
  for (const auto& [name, reader] : busiest) {
    const int64_t distance = stride_of(reader.row[0], outer.variable).value_or(0);
    if (reader.operations > 0 && distance != 0)
      prefetches[reader.loop].push_back(reader.row.with_operands({reader.row[0] + distance}));
  }
  return prefetches;
}

}  // namespace mlc::jit
