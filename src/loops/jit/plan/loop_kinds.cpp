#include <algorithm>

#include "loops/jit/lower/lane_analysis.h"
#include "loops/jit/plan/passes.h"
#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

/// With this many passes for each thread, a loop has no need of those inside it.
constexpr int64_t kAmplePassesPerThread = 8;

bool asks_for_threads(const For& loop) {
  const bool is_gpu_block = loop.kind >= LoopKind::BlockX && loop.kind <= LoopKind::BlockZ;
  return loop.kind == LoopKind::Parallel || (is_gpu_block && !loop.is_reduction);
}

/// Lanes can share an inner loop whose bounds differ, but not one whose bounds they would have to load.
bool fits_in_lanes(const For& loop) {
  return std::ranges::all_of(statements_in<For>(loop.body), [&](const For* inner) {
    return inner->kind != LoopKind::Vectorized && inner->kind != LoopKind::Contraction &&
           (!is_bounded_by(*inner, loop.variable) || has_plain_bounds(*inner));
  });
}

/// Joins a short parallel loop with one right inside it, if both have constant bounds.
bool collapse(For& loop, int threads) {
  For* inner = loop.body.size() == 1 ? loop.body.front().as<For>() : nullptr;
  if (inner == nullptr || !asks_for_threads(*inner) || !loop.begin.as_integer() || !inner->begin.as_integer())
    return false;
  const int64_t passes = constant_passes(loop).value_or(0);
  const int64_t inner_passes = constant_passes(*inner).value_or(0);
  if (passes == 0 || passes >= kAmplePassesPerThread * threads || inner_passes == 0 ||
      inner_passes > kMaxSize / passes)
    return false;
  const Expr both = Expr::variable(loop.variable);
  loop.body = substitute(std::move(inner->body), {{loop.variable, loop.begin + both / inner_passes},
                                                  {inner->variable, inner->begin + both % inner_passes}});
  loop.begin = 0;
  loop.end = passes * inner_passes;
  return true;
}

}  // namespace

void settle_loop_kinds(ir::Body& body, int threads) {
  for (ir::Stmt& stmt : body) {
    int inner_threads = threads;
    if (For* loop = stmt.as<For>()) {
      const bool forks = asks_for_threads(*loop) && threads > 1 && constant_passes(*loop).value_or(2) > 1;
      const bool stays = loop->kind == LoopKind::Unrolled || loop->kind == LoopKind::Contraction ||
                         (loop->kind == LoopKind::Vectorized && fits_in_lanes(*loop));
      if (!stays) loop->kind = forks ? LoopKind::Parallel : LoopKind::Serial;
      while (forks && collapse(*loop, threads)) continue;
      if (forks || loop->kind == LoopKind::Vectorized) inner_threads = 1;
    }
    if (ir::Body* inner = body_of(stmt)) settle_loop_kinds(*inner, inner_threads);
  }
}

}  // namespace mlc::jit
