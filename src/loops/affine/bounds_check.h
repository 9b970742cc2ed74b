#pragma once

#include "loops/ir/program.h"

namespace mlc::ir {

/// Throws Failure, naming the tensor, if an access provably leaves its array. With symbols, that is one that
/// does so whenever it runs at all. Nothing is proved of indices and conditions that are not affine.
void check_bounds(const Program& program);

}  // namespace mlc::ir
