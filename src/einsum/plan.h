#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernel/listing.h"

namespace mlc {

struct StepDescription {
  std::string operation;  ///< In the tree language.
  double flops = 0;
  std::vector<std::string> details;  ///< Lines on its loops, blocks and kernels.
};

/// A compiled einsum. It is immutable, so many threads may execute it at once, each with its own workspace.
class Plan {
 public:
  /// Allocates nothing and generates nothing. The host must be able to run the target. `workspace` has
  /// workspace_bytes() and starts on a cache line; the output overlaps no input. If `step_seconds` is not
  /// empty, each step's time is added to its entry.
  void execute(std::span<const void* const> inputs, void* output, std::byte* workspace,
               std::span<double> step_seconds = {}) const;

  int64_t workspace_bytes() const;
  double flops() const;
  std::vector<StepDescription> describe_steps() const;
  std::vector<KernelListing> kernels() const;
};

}  // namespace mlc
