#pragma once

#include <array>
#include <span>
#include <vector>

#include "stur/brute_force/interval.h"
#include "support/shape.h"

namespace mlc::stur::brute_force {

/// An interval for each variable, or for each axis.
using Box = std::span<const Interval>;
using Point = std::span<const int64_t>;

std::vector<Interval> box_of(const Shape& shape);
std::vector<Interval> box_at(Point point);

/// Calls `visit()` with `point` at each point of the box, in row-major order.
template <typename Visit>
void for_each_point(Box box, std::vector<int64_t>& point, const Visit& visit) {
  point.resize(box.size());
  size_t moving = 0;  // The variables after these have only one value.
  for (size_t variable = 0; variable < box.size(); ++variable) {
    point[variable] = box[variable].low;
    if (!box[variable].is_point()) moving = variable + 1;
  }
  for (bool has_more = true; has_more;) {
    visit();
    has_more = false;
    for (size_t variable = moving; !has_more && variable-- > 0;) {
      has_more = point[variable] < box[variable].high;
      point[variable] = has_more ? point[variable] + 1 : box[variable].low;
    }
  }
}

double volume_of(Box box);
/// Of an array that has just the box's points, in row-major order.
Strides strides_in(Box box);
/// Of the point's first indices, in such an array.
int64_t offset_in(Box box, Point point);
/// The indices at a row-major offset.
std::vector<int64_t> point_at(const Shape& shape, int64_t offset);
/// The lower half of the box, and the upper.
std::array<std::vector<Interval>, 2> halves_of(Box box, size_t axis);
/// Parts of the box that follow one another in row-major order, each of at most so many points.
std::vector<std::vector<Interval>> slabs_of(Box box, double most);

/// The least box around some others.
class Hull {
 public:
  explicit Hull(size_t rank) : intervals_(rank, {Interval::kInfinity, -Interval::kInfinity}) {}

  /// By the box's first intervals.
  void extend(Box box);
  Box box() const { return intervals_; }
  /// False if it was never extended.
  bool copy_to(std::span<Interval> box) const;

 private:
  std::vector<Interval> intervals_;
  bool is_empty_ = true;
};

}  // namespace mlc::stur::brute_force
