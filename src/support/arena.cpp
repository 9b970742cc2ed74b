#include "support/arena.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/failure.h"

namespace mlc {

int64_t in_whole_lines(int64_t bytes) { return round_up(std::max<int64_t>(bytes, 1), kCacheLineBytes); }

int64_t Arena::take(int64_t bytes) {
  bytes = in_whole_lines(bytes);
  const auto gap = std::ranges::find_if(
      gaps_, [&](const auto& each) { return each.second >= bytes || each.first + each.second == size_; });
  const int64_t offset = gap == gaps_.end() ? size_ : gap->first;
  if (gap != gaps_.end()) {
    if (gap->second > bytes) gaps_.emplace(offset + bytes, gap->second - bytes);
    gaps_.erase(gap);
  }
  size_ = std::max(size_, checked_add(offset, bytes));
  taken_[offset] = bytes;
  return offset;
}

void Arena::give_back(int64_t offset) {
  ensure(taken_.contains(offset), "only what was taken is given back");
  auto gap = gaps_.insert(taken_.extract(offset)).position;
  if (gap != gaps_.begin()) join_with_next(std::prev(gap), gap);
  if (std::next(gap) != gaps_.end()) {
    auto next = std::next(gap);
    join_with_next(gap, next);
  }
}

void Arena::join_with_next(Stretches::iterator first, Stretches::iterator& second) {
  if (first->first + first->second != second->first) return;
  first->second += second->second;
  gaps_.erase(second);
  second = first;
}

}  // namespace mlc
