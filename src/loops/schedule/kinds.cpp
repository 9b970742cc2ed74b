#include "loops/schedule/kinds.h"

#include <algorithm>

#include "loops/affine/dependence.h"
#include "loops/ir/print.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

bool runs_on_threads(LoopKind kind) { return kind == LoopKind::Parallel || is_bound_to_gpu(kind); }

std::string describe_kind(LoopKind kind) {
  return concat(is_bound_to_gpu(kind) ? "bound to " : "", name_of(kind));
}

bool may_nest(LoopKind outer, LoopKind inner) {
  if (outer == LoopKind::Vectorized) return inner == LoopKind::Serial || inner == LoopKind::Unrolled;
  return outer != inner || !is_bound_to_gpu(inner);
}

void check_nesting(const Body& body, const Place& place, int64_t copies) {
  for (const Stmt& stmt : body) {
    int64_t inner_copies = copies;
    if (const auto* loop = stmt.as<For>()) {
      for (const For* outer : place.loops) {
        if (may_nest(outer->kind, loop->kind)) continue;
        refuse_step(concat("loop '", loop->variable, "' cannot be ", describe_kind(loop->kind),
                           " inside loop '", outer->variable, "', which is ", describe_kind(outer->kind)));
      }
      if (loop->kind == LoopKind::Unrolled) {
        const int64_t passes = greatest_distance(loop->begin, loop->end, place.facts.ranges());
        if (passes > kMostUnrolledPasses / copies) {
          refuse_step(concat("unrolling loop '", loop->variable, "' would make more than ",
                             kMostUnrolledPasses,
                             " copies of its body; split it, and unroll the inner part"));
        }
        inner_copies *= std::max<int64_t>(passes, 1);
      }
    }
    if (const Body* inner = body_of(stmt)) check_nesting(*inner, place.inside(stmt), inner_copies);
  }
}

}  // namespace

int64_t greatest_distance(const Expr& begin, const Expr& end, const Ranges& ranges) {
  if (end.op() == Op::Min) {
    return std::min(greatest_distance(begin, end[0], ranges), greatest_distance(begin, end[1], ranges));
  }
  if (begin.op() == Op::Max) {
    return std::min(greatest_distance(begin[0], end, ranges), greatest_distance(begin[1], end, ranges));
  }
  return interval_of(end - begin, ranges).highest;
}

std::optional<std::string> objection_to(const For& loop, LoopKind kind, const Place& place) {
  if (kind == LoopKind::Vectorized) return dependence_between_lanes(loop, place.known);
  if (runs_on_threads(kind)) {
    Dependence dependence = dependence_between_threads(loop, place.known);
    if (!loop.is_reduction) return dependence;
    return dependence ? "it is a reduction: " + *dependence : "it is a reduction";
  }
  if (kind == LoopKind::Unrolled &&
      greatest_distance(loop.begin, loop.end, place.facts.ranges()) > kMostUnrolledPasses) {
    return concat("its extent, ", excerpt_of(loop.end - loop.begin), ", has no constant bound of at most ",
                  kMostUnrolledPasses, "; split it, and unroll the inner part");
  }
  return std::nullopt;
}

void check_kind(const For& loop, const Place& place) {
  if (const auto objection = objection_to(loop, loop.kind, place)) {
    refuse_step(concat("loop '", loop.variable, "' cannot be ", describe_kind(loop.kind), ": ", *objection));
  }
}

void check_nesting(const Program& program) { check_nesting(program.body, Place::top_of(program), 1); }

}  // namespace mlc::ir
