#pragma once

#include "program/request.h"

namespace mlc::cli {

constexpr int64_t kMaxSymbol = int64_t{1} << 40;

/// Sets the symbols that the shapes of the input files determine. Throws Failure for a file of the wrong
/// rank.
void infer_sizes(Request& request);

/// Throws Failure unless all symbols are set and all files have their tensors' shapes. Opens the raw files.
void check_sizes(Request& request);

}  // namespace mlc::cli
