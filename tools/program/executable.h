#pragma once

#include <optional>
#include <vector>

#include "loops/jit/compiled_program.h"
#include "program/storage.h"
#include "support/buffer.h"

namespace mlc::cli {

/// A STUR program as machine code.
struct Executable {
  /// Throws Failure.
  explicit Executable(const Request& request);

  int64_t workspace_bytes() const;
  /// The memory that a run takes: that of its tensors and its workspace.
  int64_t bytes_with(const Storage& storage) const;
  std::vector<KernelListing> listings() const;
  /// Preprocessing and all.
  void run_once(const Storage& storage) const;

  stur::Compilation loops;
  jit::CompiledProgram main;
  std::optional<jit::CompiledProgram> preprocessing;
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
