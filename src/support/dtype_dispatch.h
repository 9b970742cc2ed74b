// From a DType to its C++ type, and back.
#pragma once

#include <MachineLearningCompiler/NarrowFloat.h>

#include <complex>
#include <tuple>
#include <type_traits>

#include "support/dtype.h"

namespace mlc {

/// In the order of DType.
using CppElementTypes = std::tuple<float, double, std::complex<float>, std::complex<double>, Float16,
                                   BFloat16, int32_t, int64_t, int8_t, uint8_t>;
static_assert(std::tuple_size_v<CppElementTypes> == kAllDTypes.size());

template <DType Type>
using ElementOf = std::tuple_element_t<static_cast<size_t>(Type), CppElementTypes>;

/// Returns `visit(Element())`, for the C++ type of the elements, which is one of `Among`.
template <auto Among = kAllDTypes, size_t Row = 0, typename Visit>
constexpr auto with_element_type(DType dtype, const Visit& visit) {
  if constexpr (Row + 1 < Among.size()) {
    if (dtype != Among[Row]) return with_element_type<Among, Row + 1>(dtype, visit);
  }
  return visit(ElementOf<Among[Row]>());
}

template <typename Element>
inline constexpr DType kDTypeOf = *std::ranges::find_if(kAllDTypes, [](DType dtype) {
  return with_element_type(dtype, []<typename Other>(Other) { return std::is_same_v<Other, Element>; });
});

/// As with_element_type, for the type of their parts, which is never complex.
template <auto Among = kAllDTypes, typename Visit>
constexpr auto with_part_type(DType dtype, const Visit& visit) {
  return with_element_type<Among>(
      dtype, [&]<typename Element>(Element) { return visit(ElementOf<facts_of(kDTypeOf<Element>).part>()); });
}

}  // namespace mlc
