#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>

namespace mlc::python {

/// While one exists, NumPy takes the memory of new arrays from Buffer, so that they start on a cache line,
/// lie on huge pages, and reuse those of earlier results. Such an array owns its data like any other.
class ResultMemory {
 public:
  /// For less, changing the allocator takes longer than it saves.
  static constexpr int64_t kLeastBytes = 16 << 10;

  ResultMemory();
  ~ResultMemory();
  ResultMemory(const ResultMemory&) = delete;
  ResultMemory& operator=(const ResultMemory&) = delete;

 private:
  nanobind::object previous_;
};

}  // namespace mlc::python
