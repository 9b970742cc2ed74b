#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace mlc {

constexpr int kCacheLineBytes = 64;

/// Uninitialized memory that starts on a cache line. Large buffers lie on huge pages, which they share.
class Buffer {
 public:
  Buffer() = default;
  /// Throws Failure (OutOfMemory).
  explicit Buffer(int64_t bytes);

  /// The memory that a buffer of this size takes.
  static int64_t footprint(int64_t bytes);

  std::byte* data() const { return data_.get(); }
  int64_t size() const { return data_.get_deleter().bytes; }

 private:
  struct Free {
    int64_t bytes;
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Free> data_;
};

}  // namespace mlc
