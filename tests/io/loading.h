#pragma once

#include <string>
#include <vector>

#include "einsum/refusal.h"
#include "io/array_opener.h"
#include "io/scratch.h"

namespace mlc {

using Values = std::vector<double>;

/// What is loaded outlives the file.
inline ArrayFile opened(std::string_view content, const std::string& key = "") {
  const Scratch scratch;
  return ArrayOpener().open(scratch.write("array", content) + key);
}

/// The numbers of the file in C order, once loaded as `dtype`, whose parts are of the type `Part`.
template <typename Part>
std::vector<Part> parts_of(const ArrayFile& file, DType dtype) {
  const Array array = load_array_in_c_order(file, dtype, file.header.shape);
  const auto* first = static_cast<const Part*>(array.data);
  return {first, first + element_count(file.header.shape) * part_count(dtype)};
}

inline Values values_of(const ArrayFile& file, DType dtype = DType::Float64) {
  if (real_bytes(dtype) == 8) return parts_of<double>(file, dtype);
  const std::vector<float> parts = parts_of<float>(file, dtype);
  return {parts.begin(), parts.end()};
}

inline std::string complaint_about(std::string_view content, const std::string& key = "") {
  return refusal_of([&] { values_of(opened(content, key)); }).message;
}

}  // namespace mlc
