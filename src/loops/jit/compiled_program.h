#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "exec/executable.h"
#include "loops/ir/program.h"
#include "op/machine.h"

namespace mlc::jit {

/// A program as machine code. It is immutable, and copies share it.
class CompiledProgram {
 public:
  /// The program has no symbols, and stays inside its arrays. The target need not be the host's, unless the
  /// program is run. Throws Failure (LimitExceeded, OutOfMemory).
  CompiledProgram(ir::Program program, const Machine& machine);

  int64_t workspace_bytes() const { return workspace_bytes_; }

  /// `arguments` are the program's inputs and outputs, each aligned to its type. `workspace` starts on a
  /// cache line, and may hold anything. Allocates nothing. Many threads may call at once, each with its own
  /// workspace.
  void run(std::span<void* const> arguments, std::byte* workspace) const {
    executable_->run({.inputs = arguments, .workspace = workspace});
  }

  /// Of the generated loops, and of the contraction engine's kernels. They last as long as the program.
  std::vector<KernelListing> listings() const { return executable_->listings(); }

 private:
  std::shared_ptr<const exec::Executable> executable_;
  int64_t workspace_bytes_ = 0;
};

}  // namespace mlc::jit
