#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/arithmetic.h"

namespace mlc::jit {

/// The vectors that a program's kernels load as constants, so that their code holds nothing but instructions.
class ConstantPool {
 public:
  /// The size of `bytes` is a power of two, and its offset a multiple of that.
  int64_t offset_of(const std::vector<uint8_t>& bytes) {
    const auto [entry, is_new] = offsets_.emplace(std::string(bytes.begin(), bytes.end()),
                                                  round_up(std::ssize(bytes_), std::ssize(bytes)));
    if (is_new) {
      bytes_.resize(static_cast<size_t>(entry->second));
      bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    }
    return entry->second;
  }

  const std::vector<uint8_t>& bytes() const { return bytes_; }

 private:
  std::map<std::string, int64_t> offsets_;
  std::vector<uint8_t> bytes_;
};

}  // namespace mlc::jit
