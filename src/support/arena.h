#pragma once

#include <cstdint>
#include <map>

namespace mlc {

/// Hands out offsets by first fit, in whole cache lines, in a stretch of memory that grows as needed.
class Arena {
 public:
  int64_t take(int64_t bytes);
  void give_back(int64_t offset);

  int64_t size() const { return size_; }
  /// Of what is taken now.
  int64_t end() const { return taken_.empty() ? 0 : taken_.rbegin()->first + taken_.rbegin()->second; }

 private:
  using Stretches = std::map<int64_t, int64_t>;

  /// If the two touch, `second` becomes their union.
  void join_with_next(Stretches::iterator first, Stretches::iterator& second);

  Stretches gaps_;
  Stretches taken_;
  int64_t size_ = 0;
};

int64_t in_whole_lines(int64_t bytes);

}  // namespace mlc
