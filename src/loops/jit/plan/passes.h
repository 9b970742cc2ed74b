#pragma once

#include <set>
#include <string>

#include "loops/ir/program.h"

// The passes that make a program plain enough for kernels, in the order in which they run.

namespace mlc::jit {

/// Decides how the loops run on a CPU. Afterwards none is bound to a GPU, no parallel loop lies inside
/// another, and a vectorized loop holds only serial and unrolled ones.
void settle_loop_kinds(ir::Body& body, int threads);

/// Makes each local of a block a temporary of the program, with a name of its own and its largest shape.
/// Inside a vectorized loop it gets an axis for that loop. Returns those of which each thread needs its own.
std::set<std::string> lift_locals(ir::Program& program);

/// The body without blocks, and with each access at its offset from the start of its array.
ir::Body flatten(ir::Body body, const std::vector<ir::Array>& arrays);

}  // namespace mlc::jit
