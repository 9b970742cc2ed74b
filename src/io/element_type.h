#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/dtype.h"

namespace mlc {

/// How a file stores one number.
struct ElementType {
  NumberKind kind = NumberKind::Real;
  int bytes = 4;
  bool swapped = false;      ///< The byte order is not this machine's.
  bool is_bfloat16 = false;  ///< Rather than float16, which has the same kind and size.

  bool is_integer() const { return kind != NumberKind::Real && kind != NumberKind::Complex; }
  int parts() const { return kind == NumberKind::Complex ? 2 : 1; }
  bool operator==(const ElementType&) const = default;
};

/// Reads NumPy's spelling of a type, such as "<f4", "d" or "float32"; "V2" is taken for bfloat16. Throws
/// Failure for other than numbers.
ElementType parse_element_type(std::string_view description);

/// NumPy's spelling, such as "<f4".
std::string describe_for_numpy(DType dtype);

ElementType element_type_of(DType dtype);

/// The type that such elements are, their byte order aside, if we have it.
std::optional<DType> dtype_of(ElementType element);

/// The type in which such elements go into a result of the given type. It is their own if the kernels can
/// widen that, or else the narrowest that holds them and can be widened, or else the result's.
DType operand_dtype(ElementType element, DType result);

/// The type of a result unless the user names one: float32 for narrow floats, and float64 for integers and
/// booleans.
DType natural_dtype(ElementType element);

/// The narrowest type that holds the values of both.
DType common_dtype(DType left, DType right);

}  // namespace mlc
