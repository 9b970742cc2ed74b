#include "report/scalar.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "report/format.h"
#include "support/dtype_dispatch.h"

namespace mlc::cli {
namespace {

std::string format_shortest(double value, DType dtype) {
  constexpr int kMostDigits = std::numeric_limits<double>::max_digits10;
  if (std::isnan(value)) return "nan";
  // Fewer digits would make 1e+02 of 100.
  if (value == std::trunc(value) && std::abs(value) < 1e15) return format_fixed(value, 0);
  for (int digits = 1; digits < kMostDigits; ++digits) {
    std::string text = format_general(value, digits);
    const double read = std::strtod(text.c_str(), nullptr);
    // A narrow float is written as the float32 that it widens to.
    if ((real_bytes(dtype) < 8 ? static_cast<float>(read) : read) == value) return text;
  }
  return format_general(value, kMostDigits);
}

}  // namespace

Scalar read_scalar(const void* element, DType dtype) {
  return with_element_type(dtype, [&]<typename Element>(Element) -> Scalar {
    const Element value = *static_cast<const Element*>(element);
    if constexpr (is_integer(kDTypeOf<Element>)) {
      return int64_t{value};
    } else if constexpr (is_complex(kDTypeOf<Element>)) {
      return std::complex<double>(value);
    } else {
      return static_cast<double>(value);
    }
  });
}

std::string format_scalar(const Scalar& scalar, DType dtype) {
  if (const auto* whole = std::get_if<int64_t>(&scalar)) return concat(*whole);
  if (const auto* real = std::get_if<double>(&scalar)) return format_shortest(*real, dtype);
  const auto& number = std::get<std::complex<double>>(scalar);
  const std::string imaginary = format_shortest(number.imag(), dtype);
  return concat(format_shortest(number.real(), dtype), imaginary.starts_with('-') ? "" : "+", imaginary, 'j');
}

}  // namespace mlc::cli
