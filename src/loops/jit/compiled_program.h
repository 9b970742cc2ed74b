#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "isa/target.h"
#include "kernel/listing.h"
#include "loops/ir/program.h"

namespace mlc::jit {

/// A program as machine code. It is immutable, and copies share it.
class CompiledProgram {
 public:
  /// The program has no symbols, and stays inside its arrays. The target need not be the host's, unless the
  /// program is run. Throws Failure (LimitExceeded, OutOfMemory).
  CompiledProgram(const ir::Program& program, Target target, int threads);

  int64_t workspace_bytes() const;

  /// `arguments` are the program's inputs and outputs, each aligned to its type. `workspace` starts on a
  /// cache line, and may hold anything. Allocates nothing. Many threads may call at once, each with its own
  /// workspace.
  void run(std::span<void* const> arguments, std::byte* workspace) const;

  /// Of the generated loops, and of the contraction engine's kernels. They last as long as the program.
  std::vector<KernelListing> listings() const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace mlc::jit
