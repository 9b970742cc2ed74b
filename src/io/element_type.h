#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/dtype.h"

namespace mlc {

/// How a file stores one number.
struct ElementType {
  NumberKind kind = NumberKind::Real;
  int bytes = 4;
  bool swapped = false;  ///< The byte order is not this machine's.

  bool is_integer() const { return kind != NumberKind::Real && kind != NumberKind::Complex; }
  int parts() const { return kind == NumberKind::Complex ? 2 : 1; }
  bool operator==(const ElementType&) const = default;
};

/// Reads NumPy's spelling of a type, such as "<f4", "d" or "float32". Throws Failure for other than numbers.
ElementType parse_element_type(std::string_view description);

/// NumPy's spelling, such as "<f4".
std::string describe_for_numpy(DType dtype);

ElementType element_type_of(DType dtype);

/// The type that we compute such elements in: float32 for float16, and float64 for integers and booleans.
DType natural_dtype(ElementType element);

/// The narrowest type that holds the values of both.
DType common_dtype(DType left, DType right);

}  // namespace mlc
