#include "spec/suite.h"

#include "support/arithmetic.h"

namespace mlc::cli {

int64_t Case::point_count() const {
  int64_t count = 1;
  for (const Sweep& sweep : sweeps) count = checked_multiply(count, sweep.count);
  return count;
}

std::vector<int64_t> Case::indices_at(int64_t point) const {
  std::vector<int64_t> indices(sweeps.size());
  for (size_t sweep = sweeps.size(); sweep-- > 0;) {
    indices[sweep] = point % sweeps[sweep].count;
    point /= sweeps[sweep].count;
  }
  return indices;
}

NamedDims Case::swept_sizes(int64_t point) const {
  const std::vector<int64_t> indices = indices_at(point);
  NamedDims sizes;
  for (size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
    for (const std::string& label : sweeps[sweep].labels) sizes[label] = sweeps[sweep].number(indices[sweep]);
  }
  return sizes;
}

SweptSettings Case::swept_settings(int64_t point) const {
  const std::vector<int64_t> indices = indices_at(point);
  SweptSettings settings;
  for (size_t sweep = 0; sweep < sweeps.size(); ++sweep) {
    if (!sweeps[sweep].is_of_sizes()) settings[sweeps[sweep].setting] = sweeps[sweep].value(indices[sweep]);
  }
  return settings;
}

Spec Case::spec_at(int64_t point) const {
  const std::vector<int64_t> indices = indices_at(point);
  Spec at_point = spec;
  for (size_t sweep = 0; sweep < sweeps.size(); ++sweep) sweeps[sweep].apply(indices[sweep], at_point);
  return at_point;
}

}  // namespace mlc::cli
