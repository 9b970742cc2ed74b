// From a DType to its C++ type, and back.
#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

#include "support/dtype.h"

namespace mlc {

/// In the order of DType.
using CppElementTypes = std::tuple<float, double, std::complex<float>, std::complex<double>>;
static_assert(std::tuple_size_v<CppElementTypes> == kAllDTypes.size());

/// Returns `visit(Element())`, for the C++ type of the elements.
template <size_t Row = 0, typename Visit>
constexpr auto with_element_type(DType dtype, const Visit& visit) {
  if constexpr (Row + 1 < kAllDTypes.size()) {
    if (dtype != kAllDTypes[Row]) return with_element_type<Row + 1>(dtype, visit);
  }
  return visit(std::tuple_element_t<Row, CppElementTypes>());
}

template <typename Element>
inline constexpr DType kDTypeOf = *std::ranges::find_if(kAllDTypes, [](DType dtype) {
  return with_element_type(dtype, []<typename Other>(Other) { return std::is_same_v<Other, Element>; });
});

/// As with_element_type, for the type of their parts, which is never complex.
template <typename Visit>
constexpr auto with_part_type(DType dtype, const Visit& visit) {
  return with_element_type(dtype, [&]<typename Element>(Element) {
    constexpr auto kRow = static_cast<size_t>(facts_of(kDTypeOf<Element>).part);
    return visit(std::tuple_element_t<kRow, CppElementTypes>());
  });
}

}  // namespace mlc
