#include <algorithm>

#include "loops/schedule/automatic/estimates.h"
#include "loops/schedule/automatic/passes.h"
#include "loops/schedule/kinds.h"
#include "loops/schedule/reshape.h"
#include "loops/schedule/step.h"

namespace mlc::ir {
namespace {

/// With this many passes each, it matters little if some threads get one more.
constexpr int64_t kPassesPerThread = 8;
/// A multiple of every vector and cache line.
constexpr int64_t kElementsInShare = 1024;

bool may_be_threaded(const For& loop, const Place& place) {
  return !objection_to(loop, LoopKind::Parallel, place);
}

/// Joins a loop of too few passes with the next one, as long as that is independent too.
void gather_passes(For& loop, const Place& place, int threads) {
  while (!is_shared_evenly(passes_of(loop, place.facts.ranges()), threads)) {
    const For* inner = only_loop_in(loop);
    if (!inner || inner->kind != LoopKind::Serial || !inner->begin.as_integer() || !inner->end.as_integer()) {
      return;
    }
    if (!may_be_threaded(*inner, place.inside(loop))) return;
    const std::string variable = new_variable(loop.variable + '_' + inner->variable, loop, place);
    if (!attempt([&] { loop = fuse_loops(band_of(loop, 2), variable, place); })) return;
  }
}

}  // namespace

bool is_shared_evenly(int64_t passes, int threads) {
  return passes % threads == 0 || passes >= kPassesPerThread * threads;
}

bool thread_outer_loop(For& nest, const Place& place, const AutomaticOptions& options) {
  if (options.machine.threads == 1 || !pays_for_threads(work_of(nest, place.facts.ranges()), options.machine))
    return false;
  const int64_t passes = passes_of(nest, place.facts.ranges());
  if (nest.kind == LoopKind::Vectorized) {
    if (passes <= kElementsInShare || !may_be_threaded(nest, place)) return false;
    const Names variables = {new_variable(nest.variable + "_share", nest, place), nest.variable};
    if (!attempt([&] { nest = split_loop(nest, {Split::kInferred, kElementsInShare}, variables, place); })) {
      return false;
    }
  } else if (nest.kind == LoopKind::Serial && passes > 1 && may_be_threaded(nest, place)) {
    gather_passes(nest, place, options.machine.threads);
  } else {
    return only_loop_in(nest) && thread_outer_loop(*nest.body.front().as<For>(), place.inside(nest), options);
  }
  nest.kind = LoopKind::Parallel;
  return true;
}

}  // namespace mlc::ir
