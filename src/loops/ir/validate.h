#pragma once

#include "loops/ir/program.h"

namespace mlc::ir {

/// Statements nest no deeper, and arrays have no more axes.
constexpr int kMaxNesting = 200;
constexpr int kMaxRank = 32;

/// Throws Failure, naming the tensor, at a wrong rank or type, a name that is undefined or taken twice, or a
/// store to an input. Accesses that leave their array are the business of `check_bounds`.
void validate(const Program& program);

}  // namespace mlc::ir
