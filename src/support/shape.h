#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlc {

using Shape = std::vector<int64_t>;
/// Distances between neighbours along each axis, in elements. They may be zero or negative.
using Strides = std::vector<int64_t>;

/// Throws Failure if the count is too large to address.
int64_t element_count(const Shape& shape);

Strides row_major_strides(const Shape& shape);

/// "4x5x6", or "()" for a scalar.
std::string format_shape(const Shape& shape);

}  // namespace mlc
