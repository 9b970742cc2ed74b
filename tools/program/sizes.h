#pragma once

#include "program/request.h"

namespace mlc::cli {

/// Sets the symbols that the shapes of the input files determine. Throws Failure for a file of the wrong
/// rank.
void infer_sizes(Request& request);

/// Throws Failure unless all symbols are set and all files have their tensors' shapes. Opens the raw files.
void check_sizes(Request& request);

}  // namespace mlc::cli
