#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "isa/executable_memory.h"
#include "kernel/kernel.h"
#include "kernel/listing.h"

namespace mlc {

/// Where a kernel lies in its set.
struct KernelRef {
  int number = -1;
  size_t offset = 0;
  size_t bytes = 0;
  PerOperand<int64_t> prefetch_slots{};

  bool exists() const { return number >= 0; }
};

/// The kernels of one plan. Each is generated once; all share one mapping, which goes with the set.
class KernelSet {
 public:
  explicit KernelSet(Target target) : target_(target) {}

  KernelRef add(const Kernel& kernel);
  /// Makes the kernels callable. None can be added afterwards.
  void seal();

  KernelFunction* function(const KernelRef& kernel) const {
    return memory_.function_at<KernelFunction>(kernel.offset);
  }
  /// In the order of their numbers.
  std::vector<KernelListing> listings() const;

 private:
  Target target_;
  std::map<Kernel, KernelRef> kernels_;
  MachineCode unsealed_;
  ExecutableMemory memory_;
};

}  // namespace mlc
