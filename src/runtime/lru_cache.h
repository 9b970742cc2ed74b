#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace mlc {

/// Keeps the values that were used last. Not thread-safe.
template <typename Value>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}
  LruCache(const LruCache&) = delete;
  LruCache& operator=(const LruCache&) = delete;

  /// Null if the key is unknown. Allocates nothing.
  Value* find(std::string_view key) {
    // A call in a loop need not even be hashed.
    if (!entries_.empty() && entries_.front().first == key) return &entries_.front().second;
    const auto place = places_.find(key);
    if (place == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, place->second);
    return &entries_.front().second;
  }

  /// Gives the key's value, which is the earlier one if there is one.
  Value& insert(std::string_view key, Value value) {
    if (Value* earlier = find(key)) return *earlier;
    Entries added;
    added.emplace_back(key, std::move(value));
    places_.emplace(added.front().first, added.begin());
    entries_.splice(entries_.begin(), added);
    if (entries_.size() > capacity_) {
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<std::string, Value>>;

  size_t capacity_;
  /// The last used first.
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> places_;
};

}  // namespace mlc
