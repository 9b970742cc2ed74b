#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "support/arithmetic.h"
#include "support/failure.h"

namespace mlc {

/// Memory that ends at an inaccessible page, since sanitizers cannot see what generated code touches. Pages
/// cost nothing until they are used, so a buffer may be far larger than the machine's memory.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(int64_t bytes) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t usable = round_up(bytes, page);
    mapped_ = static_cast<size_t>(usable + 2 * page);
    pages_ = mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ensure(pages_ != MAP_FAILED, "a test buffer can be mapped");
    std::byte* first = static_cast<std::byte*>(pages_) + page;
    ensure(usable == 0 || mprotect(first, static_cast<size_t>(usable), PROT_READ | PROT_WRITE) == 0,
           "a test buffer can be opened");
    data_ = first + usable - bytes;
  }
  ~GuardedBuffer() { munmap(pages_, mapped_); }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;

  std::byte* data() const { return data_; }

  template <typename Number>
  Number* as() const {
    return reinterpret_cast<Number*>(data_);
  }

 private:
  void* pages_;
  size_t mapped_;
  std::byte* data_;
};

}  // namespace mlc
