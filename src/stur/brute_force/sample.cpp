#include "stur/brute_force/sample.h"

#include <algorithm>
#include <set>

namespace mlc::stur::brute_force {
namespace {

constexpr int kRounds = 4096;

/// Up to kRounds of the zeros that the structure does not account for, in random order.
std::vector<int64_t> unexplained_zeros(Source& tensor, const Shape& shape,
                                       const std::function<bool(int64_t)>& is_zero, Random& random) {
  std::vector<int64_t> zeros;
  int64_t seen = 0;
  const std::vector<Interval> whole = box_of(shape);
  std::vector<std::vector<Interval>> boxes = {whole};
  std::vector<int64_t> point;
  while (!boxes.empty()) {
    std::vector<Interval> box = std::move(boxes.back());
    boxes.pop_back();
    if (!tensor.shrink(box)) continue;
    const auto first_wide = std::ranges::find_if_not(box, &Interval::is_point);
    // Rows shed their structural zeros well, and are quick to scan.
    if (box.end() - first_wide > 1) {
      for (auto& half : halves_of(box, first_wide - box.begin())) boxes.push_back(std::move(half));
      continue;
    }
    for_each_point(box, point, [&] {
      const int64_t offset = offset_in(whole, point);
      if (!is_zero(offset)) return;
      // Each zero so far has the same chance of each place.
      const int64_t place = random.below(++seen);
      if (seen <= kRounds) zeros.push_back(place < std::ssize(zeros) ? zeros[place] : offset);
      if (place < kRounds) zeros[place] = offset;
    });
  }
  return zeros;
}

}  // namespace

std::vector<int64_t> choose_elements(Source& tensor, const Shape& shape,
                                     const std::function<bool(int64_t)>& is_zero, Random& random) {
  const int64_t count = element_count(shape);
  const std::vector<int64_t> zeros = unexplained_zeros(tensor, shape, is_zero, random);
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
    if (round < std::ssize(zeros)) add(zeros[round]);
    int64_t offset = random.below(count);
    add(offset);
    while (offset + 1 < count && reads_left-- > 0 && is_zero(offset)) ++offset;
    add(offset);
    int64_t neighbour = offset;
    for (const int64_t stride : row_major_strides(shape)) neighbour += (random.below(3) - 1) * stride;
    add(neighbour);
  }
  for (int64_t offset = 0; offset < count && count <= kRounds; ++offset) add(offset);
  return offsets;
}

}  // namespace mlc::stur::brute_force
