#pragma once

#include "stur/parse/statements.h"

namespace mlc::stur {

/// Gives the tensor the packing that a `:P` states, and the `:U` and `:R` that a named layout stands for.
void read_layout(const Program& program, const Statement& statement, Tensor& tensor);

}  // namespace mlc::stur
