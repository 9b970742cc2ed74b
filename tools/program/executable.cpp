#include "program/executable.h"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.h"

namespace mlc::cli {

Executable::Executable(const Request& request)
    : loops(stur::compile(request.program, request.options)), main(loops.main, request.options.machine) {
  if (loops.preprocessing) preprocessing.emplace(*loops.preprocessing, request.options.machine);
}

int64_t Executable::workspace_bytes() const {
  return std::max(main.workspace_bytes(), preprocessing ? preprocessing->workspace_bytes() : 0);
}

int64_t Executable::bytes_with(const Storage& storage) const {
  return checked_add(storage.bytes(), Buffer::footprint(workspace_bytes()));
}

std::vector<KernelListing> Executable::listings() const {
  std::vector<KernelListing> kernels;
  if (preprocessing) kernels = preprocessing->listings();
  for (KernelListing& kernel : kernels) kernel.name.insert(0, "preprocess_");
  std::ranges::copy(main.listings(), std::back_inserter(kernels));
  return kernels;
}

void Executable::run_once(const Storage& storage) const {
  const Invocation invocation(*this, storage);
  invocation.preprocess();
  invocation.run();
}

Invocation::Invocation(const Executable& executable, const Storage& storage)
    : executable_(executable),
      workspace_(executable.workspace_bytes()),
      arguments_(storage.arguments_of(executable.loops.main)) {
  std::memset(workspace_.data(), 0, workspace_.size());
  if (executable.preprocessing)
    preprocessing_arguments_ = storage.arguments_of(*executable.loops.preprocessing);
}

void Invocation::preprocess() const {
  if (executable_.preprocessing) executable_.preprocessing->run(preprocessing_arguments_, workspace_.data());
}

}  // namespace mlc::cli
