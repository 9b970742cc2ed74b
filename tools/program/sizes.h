#pragma once

#include "program/request.h"

namespace mlc::cli {

/// Sets the symbols that the shapes of the input files determine. If the program runs, it also opens the raw
/// files, and throws Failure unless all symbols are set and all files have their tensors' shapes.
void settle_sizes(Request& request);

}  // namespace mlc::cli
