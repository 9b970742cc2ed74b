#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "loops/jit/compiled_program.h"
#include "stur/compile.h"

namespace mlc::stur {

/// Where the inputs, the outputs and the preprocessed tensors lie, by name.
using Addresses = std::map<std::string, const void*>;

/// A program as machine code. Many threads may run it at once.
struct Executable {
  /// Throws Failure.
  Executable(const Program& program, const Options& options);

  int64_t workspace_bytes() const;
  std::vector<KernelListing> listings() const;
  /// Preprocessing and all. The results start as zeros; see Compilation.
  void run(const Addresses& tensors, std::byte* workspace) const;

  Compilation loops;
  jit::CompiledProgram main;
  std::optional<jit::CompiledProgram> preprocessing;
};

/// In the order in which the compiled loops take them.
std::vector<void*> arguments_of(const ir::Program& loops, const Addresses& tensors);

}  // namespace mlc::stur
