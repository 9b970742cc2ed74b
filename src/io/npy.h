#pragma once

#include <string>
#include <string_view>

#include "io/array_header.h"
#include "io/stored.h"
#include "support/shape.h"

namespace mlc {

bool looks_like_npy(std::string_view bytes);

/// Reads format versions 1 to 3, and leaves the reader at the first element. Throws Failure.
ArrayHeader read_npy_header(StoredReader& reader);

/// All that comes before the elements of an array in C order.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace mlc
