#include "loops/jit/plan/loop_kinds.h"

#include "loops/jit/lower/lane_analysis.h"
#include "support/arithmetic.h"

namespace mlc::jit {
namespace {

using ir::Expr;
using ir::For;
using ir::LoopKind;

/// With this many passes for each thread, a loop has no need of those inside it.
constexpr int64_t kAmplePassesPerThread = 8;

bool asks_for_threads(const For& loop) {
  const bool is_gpu_block = loop.kind >= LoopKind::BlockX && loop.kind <= LoopKind::BlockZ;
  return loop.kind == LoopKind::Parallel || (is_gpu_block && !loop.is_reduction);
}

/// Lanes can share an inner loop whose bounds differ, but not one whose bounds they would have to load.
bool fits_in_lanes(const For& loop) {
  bool fits = true;
  ir::visit(loop.body, [&](const ir::Stmt& stmt) {
    const For* inner = stmt.as<For>();
    if (inner == nullptr) return;
    const bool is_ragged = mentions(inner->begin, loop.variable) || mentions(inner->end, loop.variable);
    fits = fits && inner->kind != LoopKind::Vectorized && inner->kind != LoopKind::Contraction &&
           (!is_ragged || has_plain_bounds(*inner));
  });
  return fits;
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

void settle(ir::Body& body, int threads) {
  for (ir::Stmt& stmt : body) {
    int inner_threads = threads;
    if (For* loop = stmt.as<For>()) {
      const bool forks = asks_for_threads(*loop) && threads > 1 && constant_passes(*loop).value_or(2) > 1;
      const bool stays = loop->kind == LoopKind::Unrolled || loop->kind == LoopKind::Contraction ||
                         (loop->kind == LoopKind::Vectorized && fits_in_lanes(*loop));
      if (!stays) loop->kind = forks ? LoopKind::Parallel : LoopKind::Serial;
      while (forks && collapse(*loop, threads)) {
      }
      if (forks || loop->kind == LoopKind::Vectorized) inner_threads = 1;
    }
    if (ir::Body* inner = body_of(stmt)) settle(*inner, inner_threads);
  }
}

}  // namespace

ir::Body settle_loop_kinds(ir::Body body, int threads) {
  settle(body, threads);
  return body;
}

}  // namespace mlc::jit
