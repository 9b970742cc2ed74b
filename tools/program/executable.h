#pragma once

#include <vector>

#include "program/storage.h"
#include "stur/executable.h"
#include "support/buffer.h"

namespace mlc::cli {

/// The program of a request, for tensors that lie in a Storage.
struct Executable : stur::Executable {
  /// Throws Failure.
  explicit Executable(const Request& request);

  /// The memory that a run takes: that of its tensors and its workspace.
  int64_t bytes_with(const Storage& storage) const;
  void run_once(const Storage& storage) const;
};

/// An executable with its tensors and a workspace, whose pages have been touched.
class Invocation {
 public:
  Invocation(const Executable& executable, const Storage& storage);

  /// Does nothing if the program has no preprocessing.
  void preprocess() const;
  void run() const { executable_.main.run(arguments_, workspace_.data()); }

 private:
  const Executable& executable_;
  Buffer workspace_;
  std::vector<void*> preprocessing_arguments_;
  std::vector<void*> arguments_;
};

}  // namespace mlc::cli
