// The extents of tensors that have no `:D`. Each starts as an unknown. The axes that one variable indexes are
// taken to be equally long, which settles most unknowns, and the rest become symbols.

#pragma once

#include <string>

#include "stur/program.h"

namespace mlc::stur {

/// For an axis, which the text first indexes by this name.
ir::Expr unknown_extent(const std::string& tensor, size_t axis, const std::string& index);

/// Leaves no unknown in the program. Throws Failure for a computed tensor whose rule does not bound it.
void infer_extents(Program& program);

}  // namespace mlc::stur
