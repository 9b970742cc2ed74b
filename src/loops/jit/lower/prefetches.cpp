#include "loops/jit/lower/prefetches.h"

#include "loops/jit/lower/lane_analysis.h"

namespace mlc::jit {
namespace {

/// The loads of the loop's own stores that go along rows, a fourth of L2 at most, of arrays larger than L2.
std::vector<Expr> rows_read(const For& loop, const Storages& arrays, const Ranges& ranges) {
  Body stores = loop.body;
  std::erase_if(stores, [](const ir::Stmt& stmt) { return stmt.as<ir::Store>() == nullptr; });
  std::vector<Expr> rows = loads_in(stores);
  std::erase_if(rows, [&](const Expr& load) {
    const Storage& array = arrays.at(load.name());
    return contains(load[0], Op::Load) || stride_of(load[0], loop.variable) != 1 ||
           array.elements <= array.cached_elements || most_passes(loop, ranges) > array.cached_elements / 4;
  });
  return rows;
}

}  // namespace

Prefetches prefetches_of_next_pass(const For& outer, const Storages& arrays, const Ranges& ranges,
                                   Target target) {
  struct Reader {
    const For* loop;
    /// 0 for the first.
    int64_t operations;
    Expr row;
  };
  std::map<std::string, Reader> busiest;
  for (const ir::Stmt& stmt : outer.body) {
    const auto* loop = stmt.as<For>();
    if (loop == nullptr || loop->kind != LoopKind::Vectorized) continue;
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
