#pragma once

#include <vector>

#include "loops/ir/interval.h"

namespace mlc::jit {

/// A loop that clamps or tests its variable, as a stencil does at the borders, in up to three parts. In the
/// middle one, each minimum, maximum and inequality of that variable has been decided.
std::vector<ir::For> peel_borders(ir::For loop, const ir::Ranges& ranges);

}  // namespace mlc::jit
