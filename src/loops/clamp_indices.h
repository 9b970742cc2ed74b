#pragma once

#include "loops/ir/program.h"

namespace mlc::ir {

/// Keeps a program without symbols inside its arrays where `check_bounds` is blind: an index that is not
/// affine, or that runs under a condition or a bound that is not, is clamped to its axis unless it plainly
/// fits. An array without elements reads as 0, and ignores stores.
Program clamp_unproved_indices(Program program);

/// Whether that is needed. Ask before scheduling, which keeps accesses safe but makes it harder to see.
bool has_unproved_indices(Program program);

}  // namespace mlc::ir
