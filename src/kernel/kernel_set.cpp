#include "kernel/kernel_set.h"

#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc {

KernelRef KernelSet::add(const Kernel& kernel) {
  if (const auto known = kernels_.find(kernel); known != kernels_.end()) return known->second;
  ensure(memory_.data() == nullptr, "kernels are added before their set is sealed");
  const GeneratedKernel generated = generate(kernel, target_);
  unsealed_.resize(static_cast<size_t>(round_up(std::ssize(unsealed_), kCacheLineBytes)));
  const KernelRef ref{static_cast<int>(kernels_.size()), unsealed_.size(), generated.code.size(),
                      generated.prefetch_slots};
  unsealed_.insert(unsealed_.end(), generated.code.begin(), generated.code.end());
  kernels_.emplace(kernel, ref);
  return ref;
}

void KernelSet::seal() {
  memory_ = ExecutableMemory(unsealed_);
  unsealed_ = MachineCode();
}

std::vector<KernelListing> KernelSet::listings() const {
  std::vector<KernelListing> listings(kernels_.size());
  for (const auto& [kernel, ref] : kernels_) {
    listings[ref.number] = {concat("k", ref.number, "_", role_of(kernel)),
                            to_string(kernel),
                            {memory_.data() + ref.offset, ref.bytes}};
  }
  return listings;
}

}  // namespace mlc
