#pragma once

#include <set>
#include <string>

#include "loops/ir/program.h"

namespace mlc::jit {

/// Makes each local of a block a temporary of the program, with a name of its own and its largest shape.
/// Inside a vectorized loop it gets an axis for that loop. Returns those of which each thread needs its own.
std::set<std::string> lift_locals(ir::Program& program);

/// The body without blocks, and with each access at its offset from the start of its array.
ir::Body flatten(ir::Body body, const std::vector<ir::Array>& arrays);

}  // namespace mlc::jit
