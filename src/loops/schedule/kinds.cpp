#include "loops/schedule/kinds.h"

#include <algorithm>

#include "loops/affine/dependence.h"
#include "loops/ir/print.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

std::string describe_kind(LoopKind kind) {
  return concat(is_bound_to_gpu(kind) ? "bound to " : "", name_of(kind));
}

bool may_nest(LoopKind outer, LoopKind inner) {
  if (outer == LoopKind::Vectorized) return inner == LoopKind::Serial || inner == LoopKind::Unrolled;
  return outer != inner || !is_bound_to_gpu(inner);
}

double copies_made_by(const For& loop, const Place& place) {
  if (loop.kind != LoopKind::Unrolled) return 1;
  return std::max<double>(greatest_distance(loop.begin, loop.end, place.facts.ranges()), 1);
}

}  // namespace

std::optional<std::string> objection_to(const For& loop, LoopKind kind, const Place& place) {
  if (kind == LoopKind::Vectorized) return dependence_between_lanes(loop, place.known);
  if (kind == LoopKind::Parallel || is_bound_to_gpu(kind)) {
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

void check_nesting(const Program& program) {
  visit_loops(program.body, Place::top_of(program), [](const For& loop, const Place& place) {
    double copies = copies_made_by(loop, place);
    for (const For* outer : place.loops) {
      copies *= copies_made_by(*outer, place);
      if (may_nest(outer->kind, loop.kind)) continue;
      refuse_step(concat("loop '", loop.variable, "' cannot be ", describe_kind(loop.kind), " inside loop '",
                         outer->variable, "', which is ", describe_kind(outer->kind)));
    }
    if (copies <= kMostUnrolledPasses) return;
    refuse_step(concat("unrolling loop '", loop.variable, "' would make more than ", kMostUnrolledPasses,
                       " copies of its body; split it, and unroll the inner part"));
  });
}

}  // namespace mlc::ir
