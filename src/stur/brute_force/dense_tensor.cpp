#include "stur/brute_force/dense_tensor.h"

#include <algorithm>

namespace mlc::stur::brute_force {

std::vector<Value> DenseTensor::values_in(Box box) {
  return table_.empty() ? compute_in(box) : DenseTensor::compute_in(box);
}

std::vector<Value> DenseTensor::compute_in(Box box) {
  std::vector<Value> values;
  values.reserve(static_cast<size_t>(volume_of(box)));
  std::vector<int64_t> point;
  for_each_point(box, point, [&] { values.push_back(at(offset_of(point))); });
  return values;
}

void DenseTensor::remember(std::vector<Value> table) {
  table_ = std::move(table);
  may_lack_numbers_ = !std::ranges::all_of(table_, &Value::has_number);
}

}  // namespace mlc::stur::brute_force
