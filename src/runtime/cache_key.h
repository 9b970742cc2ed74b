#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace mlc {

/// Writes all that a plan depends on as the key of an LruCache. Used again, it allocates nothing.
class CacheKey {
 public:
  /// Each value is an integer or an enumerator.
  template <typename... Values>
  void start(Values... values) {
    words_.assign({static_cast<uint64_t>(values)...});
  }

  template <typename Value>
  void add(Value value) {
    words_.push_back(static_cast<uint64_t>(value));
  }

  /// With their count, so that neighbouring lists cannot be confused.
  template <typename Values>
  void add_all(const Values& values) {
    add(values.size());
    for (const auto value : values) add(value);
  }

  /// The key lasts until the next start.
  std::string_view finish(std::string_view text) {
    const size_t text_offset = words_.size() * sizeof(uint64_t);
    words_.resize(words_.size() + text.size() / sizeof(uint64_t) + 1);
    char* bytes = reinterpret_cast<char*>(words_.data());
    return {bytes, text_offset + text.copy(bytes + text_offset, text.size())};
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace mlc
