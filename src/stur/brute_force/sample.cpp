#include "stur/brute_force/sample.h"

#include <algorithm>
#include <set>

namespace mlc::stur::brute_force {

std::vector<int64_t> choose_elements(const Shape& shape, const std::function<bool(int64_t)>& is_zero,
                                     Random& random) {
  constexpr int kRounds = 4096;
  const int64_t count = element_count(shape);
  const Strides strides = row_major_strides(shape);
  std::vector<int64_t> offsets;
  std::set<int64_t> seen;
  const auto add = [&](int64_t offset) {
    if (offset >= 0 && offset < count && seen.insert(offset).second) offsets.push_back(offset);
  };
  add(count - 1);
  add(0);
  // All searches for an element that is not zero read the array once at most.
  int64_t reads_left = count;
  for (int round = 0; round < kRounds && count > 1; ++round) {
    int64_t offset = random.below(count);
    add(offset);
    while (offset + 1 < count && reads_left-- > 0 && is_zero(offset)) ++offset;
    add(offset);
    int64_t neighbour = offset;
    for (const int64_t stride : strides) neighbour += (random.below(3) - 1) * stride;
    add(neighbour);
  }
  for (int64_t offset = 0; offset < count && count <= kRounds; ++offset) add(offset);
  return offsets;
}

}  // namespace mlc::stur::brute_force
