#include <doctest/doctest.h>

#include <limits>

#include "support/dtype_dispatch.h"

namespace mlc {

TEST_CASE("each row of the table of element types agrees with its C++ type") {
  for (const DType dtype : kAllDTypes) {
    CAPTURE(name_of(dtype));
    with_element_type(dtype, [&]<typename Element>(Element) {
      CHECK(kDTypeOf<Element> == dtype);
      CHECK(sizeof(Element) == element_bytes(dtype));
    });
    with_part_type(dtype, [&]<typename Part>(Part) {
      CHECK(kDTypeOf<Part> == facts_of(dtype).part);
      CHECK(sizeof(Part) * part_count(dtype) == element_bytes(dtype));
      if (std::is_arithmetic_v<Part>) CHECK(std::numeric_limits<Part>::digits == facts_of(dtype).digits);
    });
  }
}

}  // namespace mlc
