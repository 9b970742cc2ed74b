#include "stur/brute_force/box.h"

namespace mlc::stur::brute_force {

std::vector<Interval> box_of(const Shape& shape) {
  std::vector<Interval> box;
  for (const int64_t extent : shape) box.push_back({0, extent - 1});
  return box;
}

std::vector<Interval> box_at(Point point) {
  std::vector<Interval> box(point.size());
  std::ranges::transform(point, box.begin(), [](int64_t index) { return Interval{index, index}; });
  return box;
}

double volume_of(Box box) {
  double volume = 1;
  for (const Interval& interval : box) volume *= static_cast<double>(interval.size());
  return volume;
}

Strides strides_in(Box box) {
  Shape shape;
  for (const Interval& interval : box) shape.push_back(interval.size());
  return row_major_strides(shape);
}

int64_t offset_in(Box box, Point point) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < box.size(); ++axis)
    offset = offset * box[axis].size() + (point[axis] - box[axis].low);
  return offset;
}

std::vector<int64_t> point_at(const Shape& shape, int64_t offset) {
  std::vector<int64_t> point(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) point[axis] = offset % shape[axis];
  return point;
}

std::array<std::vector<Interval>, 2> halves_of(Box box, size_t axis) {
  std::array<std::vector<Interval>, 2> halves = {{{box.begin(), box.end()}, {box.begin(), box.end()}}};
  halves[1][axis].low += box[axis].size() / 2;
  halves[0][axis].high = halves[1][axis].low - 1;
  return halves;
}

std::vector<std::vector<Interval>> slabs_of(Box box, double most) {
  if (volume_of(box) == 0) return {};
  if (volume_of(box) <= most) return {{box.begin(), box.end()}};
  const auto halves = halves_of(box, std::ranges::find_if_not(box, &Interval::is_point) - box.begin());
  std::vector<std::vector<Interval>> slabs = slabs_of(halves[0], most);
  std::ranges::move(slabs_of(halves[1], most), std::back_inserter(slabs));
  return slabs;
}

void Hull::extend(Box box) {
  for (size_t axis = 0; axis < intervals_.size(); ++axis) {
    intervals_[axis] = {std::min(intervals_[axis].low, box[axis].low),
                        std::max(intervals_[axis].high, box[axis].high)};
  }
  is_empty_ = false;
}

bool Hull::copy_to(std::span<Interval> box) const {
  std::ranges::copy(intervals_, box.begin());
  return !is_empty_;
}

}  // namespace mlc::stur::brute_force
