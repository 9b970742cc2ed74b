#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mlc::cli {

/// How much more this process can allocate and use.
struct MemoryRoom {
  int64_t bytes = 0;
  std::string_view bound;  ///< What sets it, for a message.
};

/// What the limits of the process's control groups leave. /proc and /sys are looked for under `root`.
MemoryRoom control_group_room(const std::string& root = "");

/// The least of what the machine, the control group and the resource limits leave once `threads` have their
/// stacks.
MemoryRoom memory_room(int threads);

/// What is left of that room beside `needed` bytes. Throws Failure (OutOfMemory) if they or the stacks do not
/// fit. `needers` is "the inputs and the output", for example.
int64_t room_beyond(int64_t needed, int threads, std::string_view needers);

/// Throws Failure if the threads' stacks do not fit, where OpenMP would end the process.
void check_room_for_threads(int threads);

}  // namespace mlc::cli
