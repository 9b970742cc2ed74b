#include "stur/executable.h"

#include <algorithm>

#include "support/failure.h"

namespace mlc::stur {

Executable::Executable(const Program& program, const Options& options)
    : loops(compile(program, options)), main(loops.main, options.machine) {
  if (loops.preprocessing) preprocessing.emplace(*loops.preprocessing, options.machine);
}

int64_t Executable::workspace_bytes() const {
  return std::max(main.workspace_bytes(), preprocessing ? preprocessing->workspace_bytes() : 0);
}

std::vector<KernelListing> Executable::listings() const {
  std::vector<KernelListing> kernels;
  if (preprocessing) kernels = preprocessing->listings();
  for (KernelListing& kernel : kernels) kernel.name.insert(0, "preprocess_");
  std::ranges::copy(main.listings(), std::back_inserter(kernels));
  return kernels;
}

void Executable::run(const Addresses& tensors, std::byte* workspace) const {
  if (preprocessing) preprocessing->run(arguments_of(*loops.preprocessing, tensors), workspace);
  main.run(arguments_of(loops.main, tensors), workspace);
}

std::vector<void*> arguments_of(const ir::Program& loops, const Addresses& tensors) {
  std::vector<void*> arguments;
  for (const ir::Array& array : loops.arrays) {
    if (array.role == ir::Array::Role::Temporary) continue;
    ensure(tensors.contains(array.name), "the loops take only tensors that the outputs depend on");
    arguments.push_back(const_cast<void*>(tensors.at(array.name)));
  }
  return arguments;
}

}  // namespace mlc::stur
