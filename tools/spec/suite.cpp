#include "spec/suite.h"

#include "support/arithmetic.h"

namespace mlc::cli {

int64_t Case::point_count() const {
  int64_t count = 1;
  for (const Sweep& sweep : sweeps) count = checked_multiply(count, sweep.count);
  return count;
}

NamedDims Case::swept_sizes(int64_t point) const {
  NamedDims sizes;
  for (auto sweep = sweeps.rbegin(); sweep != sweeps.rend(); ++sweep) {
    sizes[sweep->label] = sweep->size(point % sweep->count);
    point /= sweep->count;
  }
  return sizes;
}

Spec Case::spec_at(int64_t point) const {
  Spec at_point = spec;
  for (const auto& [label, size] : swept_sizes(point)) std::get<NamedDims>(at_point.sizes)[label] = size;
  return at_point;
}

}  // namespace mlc::cli
