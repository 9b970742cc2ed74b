#pragma once

#include <optional>
#include <string>

#include "loops/ir/program.h"

namespace mlc::ir {

struct SourceOptions {
  std::string function = "fn";
  /// A program with the same symbols that becomes the function `preprocess`, to be called once before the
  /// other. An argument of both programs has the same name in both.
  std::optional<Program> preprocessing;
  /// Adds a `main` that takes the symbols from argv, fills the inputs at random, zeroes the outputs, and
  /// prints how long each function takes.
  bool with_main = false;
};

/// A standalone C++17 file with `void fn(inputs and outputs in their order..., int64_t symbols...)`.
std::string emit_cpp(const Program& program, const SourceOptions& options = {});

/// A CUDA file with a kernel for each top-level nest, and a host function like that of `emit_cpp` that takes
/// device pointers, launches the kernels, waits, and returns a cudaError_t. A nest without bound loops runs
/// in one thread. Throws Failure if no loop at all is bound, or the binding cannot be expressed.
std::string emit_cuda(const Program& program, const SourceOptions& options = {});

}  // namespace mlc::ir
