#include "program/executable.h"

#include <cstring>

#include "support/arithmetic.h"

namespace mlc::cli {

namespace {

/// A plan with less structure may be faster, but it must not take the memory that the program is refused for.
stur::Executable within_memory_limit(const Request& request) {
  stur::Options options = request.options;
  stur::Executable fastest(request.program, options);
  if (fastest.loops.structure == stur::Structure::Declared ||
      fastest.workspace_bytes() <= request.spec.memory_limit.value_or(kMaxSize)) {
    return fastest;
  }
  options.structure = stur::Structure::Declared;
  return {request.program, options};
}

}  // namespace

Executable::Executable(const Request& request) : stur::Executable(within_memory_limit(request)) {}

int64_t Executable::bytes_with(const Storage& storage) const {
  return checked_add(storage.bytes(), Buffer::footprint(workspace_bytes()));
}

void Executable::run_once(const Storage& storage) const {
  run(storage.arrays(), Buffer(workspace_bytes()).data());
}

Invocation::Invocation(const Executable& executable, const Storage& storage)
    : executable_(executable),
      workspace_(executable.workspace_bytes()),
      arguments_(stur::arguments_of(executable.loops.main, storage.arrays())) {
  std::memset(workspace_.data(), 0, workspace_.size());
  if (executable.preprocessing)
    preprocessing_arguments_ = stur::arguments_of(*executable.loops.preprocessing, storage.arrays());
}

void Invocation::preprocess() const {
  if (executable_.preprocessing) executable_.preprocessing->run(preprocessing_arguments_, workspace_.data());
}

}  // namespace mlc::cli
