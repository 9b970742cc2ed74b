#pragma once

#include <vector>

#include "job/operand.h"

namespace mlc::cli {

/// Each operand's shape, from its file, the spec's sizes or the other operands. Opens the raw files. Throws
/// Failure if a size is missing, or a file disagrees with a stated one.
Shapes settle_shapes(const Expression& expression, const Spec& spec, std::vector<Operand>& operands);

}  // namespace mlc::cli
