#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace mlc {

constexpr int kCacheLineBytes = 64;

/// Uninitialized memory that starts on a cache line. Large buffers ask for huge pages.
class Buffer {
 public:
  Buffer() = default;
  /// Throws Failure (OutOfMemory).
  explicit Buffer(int64_t bytes);

  std::byte* data() const { return data_.get(); }
  int64_t size() const { return size_; }

 private:
  struct Free {
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Free> data_;
  int64_t size_ = 0;
};

}  // namespace mlc
