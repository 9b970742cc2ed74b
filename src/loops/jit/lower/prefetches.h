#pragma once

#include <map>
#include <vector>

#include "loops/ir/interval.h"
#include "loops/jit/lower/storage.h"

namespace mlc::jit {

/// For some vectorized loops, the loads whose cache lines they fetch on the way.
using Prefetches = std::map<const ir::For*, std::vector<ir::Expr>>;

/// Where a pass of `outer` goes over a row of a large array several times, as a softmax does, memory idles
/// after the first. So the busiest of the later loops fetches the row of the next pass.
Prefetches prefetches_of_next_pass(const ir::For& outer, const Storages& arrays, const ir::Ranges& ranges,
                                   Target target);

}  // namespace mlc::jit
