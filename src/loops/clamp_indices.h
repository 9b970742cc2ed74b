#pragma once

#include "loops/ir/program.h"

namespace mlc::ir {

/// Holds each index that depends on the contents of an array to the extent of its axis. Nothing can be proved
/// of such an index, and bad data must not lead generated code out of its memory. An array without elements
/// reads as 0, and ignores stores.
Program clamp_data_dependent_indices(Program program);

}  // namespace mlc::ir
