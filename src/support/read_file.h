#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/arithmetic.h"

namespace mlc {

/// Read-only bytes, and whatever keeps them alive.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Maps a large file, and reads a small one or a pipe; "-" is the standard input. The bytes start on a cache
/// line. Throws Failure with a message that leaves naming the file to the caller.
SharedBytes read_file(const std::string& path, int64_t max_bytes = kMaxSize);

[[noreturn]] inline void throw_unreadable(const std::string& reason) {
  throw Failure(Cause::UnreadableFile, reason);
}

}  // namespace mlc
