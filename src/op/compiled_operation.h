#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "kernel/kernel_set.h"
#include "op/block_program.h"
#include "op/machine.h"
#include "op/operation.h"
#include "op/schedule.h"

namespace mlc {

/// A strided operation, planned and lowered. Its kernels live in the set that it was compiled into.
class CompiledOperation {
 public:
  CompiledOperation(const Operation& operation, const Machine& machine, KernelSet& kernels);

  /// The kernel that does all the work, if there is one, and whether it takes B before A.
  std::optional<std::pair<KernelRef, bool>> sole_kernel() const;
  int64_t scratch_bytes() const;
  void run(const KernelSet& kernels, const void* a, const void* b, void* c, std::byte* scratch) const;
  /// Lines on its loops, blocks and kernels.
  std::vector<std::string> describe(const std::vector<KernelListing>& listings) const;

 private:
  struct Pass {
    Schedule schedule;
    BlockProgram program;
  };

  int64_t partial_sums_bytes() const {
    return gather_ ? main_.program.partials * main_.program.partial_bytes : 0;
  }

  Machine machine_;
  Pass main_;
  /// Adds up the partial sums, where k is split.
  std::optional<Pass> gather_;
};

}  // namespace mlc
