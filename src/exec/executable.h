#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "exec/listing.h"
#include "exec/program.h"
#include "isa/executable_memory.h"

namespace mlc::exec {

/// The memory that one run works on.
struct Arguments {
  std::span<const void* const> inputs;
  void* output = nullptr;
  /// Starts on a cache line.
  std::byte* workspace = nullptr;
  /// Unless it is empty, each step's time is added to its entry.
  std::span<double> step_seconds;
};

/// A program with its code in executable memory. Many threads may run it at once.
class Executable {
 public:
  /// Throws Failure (OutOfMemory).
  explicit Executable(Program program);

  const Program& program() const { return program_; }
  /// In the order of the program's functions.
  std::vector<KernelListing> listings() const;

  /// Allocates nothing. The host must be able to run the target.
  void run(const Arguments& arguments) const {
    if (sole_call_.kernel == nullptr || !arguments.step_seconds.empty()) {
      return Team::run(program_.threads, [&](Team& team) { run(arguments, team); }, program_.longest);
    }
    sole_call_.kernel(arguments.inputs[sole_call_.a], arguments.inputs[sole_call_.b], arguments.output,
                      nullptr);
  }

  /// The same, as one part of a longer run.
  void run(const Arguments& arguments, Team& team) const;

 private:
  /// For a program that only calls one kernel on two inputs and the output, which may take nanoseconds.
  struct SoleCall {
    KernelFunction* kernel = nullptr;
    size_t a = 0;
    size_t b = 0;
  };

  SoleCall find_sole_call() const;

  Program program_;
  ExecutableMemory code_;
  SoleCall sole_call_;
};

}  // namespace mlc::exec
