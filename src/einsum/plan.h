#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "einsum/planning/region.h"
#include "einsum/tree.h"
#include "kernel/kernel_set.h"
#include "kernel/listing.h"
#include "op/compiled_operation.h"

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
  /// workspace_bytes() and starts on a cache line; the output overlaps no input, except that an element-wise
  /// operation may
  /// work in place. If `step_seconds` is not
  /// empty, each step's time is added to its entry.
  void execute(std::span<const void* const> inputs, void* output, std::byte* workspace,
               std::span<double> step_seconds = {}) const {
    if (shortcut_.kernel == nullptr || !step_seconds.empty()) {
      return run_stages(inputs, output, workspace, step_seconds);
    }
    shortcut_.kernel(inputs[shortcut_.a], inputs[shortcut_.b], output, nullptr);
  }

  int64_t workspace_bytes() const { return workspace_bytes_; }
  double flops() const;
  /// The tree that is run.
  const Tree& tree() const { return tree_; }
  /// The most slices that add into one element in sequence.
  int64_t most_slices_per_sum() const;
  std::vector<StepDescription> describe_steps() const;
  std::vector<KernelListing> kernels() const { return kernels_.listings(); }

 private:
  friend class PlanBuilder;
  class Execution;

  struct Location {
    enum class Kind : uint8_t { None, Input, Output, Workspace, Slice };
    Kind kind = Kind::None;
    /// The input's number, or a count of bytes.
    int64_t offset = 0;
  };

  /// One operation of the tree.
  struct Step {
    int node = 0;
    double flops = 0;
    PerOperand<Location> tensors;
    /// How its tensors move from slice to slice.
    BlockNest slices;
    /// Indices into `operations_`, by the slice's edges and by whether it is the first and the last of a sum.
    std::vector<int> variants;
  };

  /// The steps of one region.
  struct Stage {
    std::vector<Slice> slices;
    size_t first_step = 0;
    size_t end_step = 0;
    int64_t slice_count = 1;
    /// How many consecutive slices add into the same part of the result.
    int64_t slices_per_sum = 1;
    /// More than one if each takes whole slices.
    int threads = 1;
    int64_t slice_offset = 0;
    int64_t slice_bytes = 0;
    int64_t scratch_bytes_per_thread = 0;
  };

  /// For a plan that is one call of one kernel, which may take only nanoseconds.
  struct Shortcut {
    KernelFunction* kernel = nullptr;
    size_t a = 0;
    size_t b = 0;
  };

  void run_stages(std::span<const void* const> inputs, void* output, std::byte* workspace,
                  std::span<double> step_seconds) const;

  static size_t variant_number(unsigned edges, bool opens_sum, bool closes_sum) {
    return 4 * size_t{edges} + (opens_sum ? 0 : 1) + (closes_sum ? 0 : 2);
  }

  Plan(Tree tree, Target target) : tree_(std::move(tree)), kernels_(target) {}

  Tree tree_;
  KernelSet kernels_;
  std::vector<CompiledOperation> operations_;
  std::vector<Step> steps_;
  std::vector<Stage> stages_;
  Shortcut shortcut_;
  /// The buffers of whichever operation is running lie after the intermediates.
  int64_t scratch_offset_ = 0;
  int64_t workspace_bytes_ = 0;
};

}  // namespace mlc
