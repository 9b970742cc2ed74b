#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <variant>

#include "support/dtype.h"

namespace mlc::cli {

/// One element of any type, exactly.
using Scalar = std::variant<int64_t, double, std::complex<double>>;

Scalar read_scalar(const void* element, DType dtype);

/// With the fewest digits that tell it from the other numbers of its type: "25", "0.1", "1+2j".
std::string format_scalar(const Scalar& scalar, DType dtype);

}  // namespace mlc::cli
