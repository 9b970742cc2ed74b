#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace mlc {

/// A copy of machine code in pages that are never writable and executable at once. They are unmapped with it.
class ExecutableMemory {
 public:
  ExecutableMemory() = default;
  /// Throws Failure (OutOfMemory), also if the system forbids such pages.
  explicit ExecutableMemory(std::span<const uint8_t> code);

  const uint8_t* data() const { return pages_.get(); }

  template <typename Function>
  Function* function_at(size_t offset) const {
    return reinterpret_cast<Function*>(pages_.get() + offset);
  }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(uint8_t* pages) const;
  };
  std::unique_ptr<uint8_t, Unmap> pages_{nullptr, Unmap{0}};
};

}  // namespace mlc
