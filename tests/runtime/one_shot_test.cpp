#include "runtime/one_shot.h"

#include <doctest/doctest.h>

#include <array>

#include "support/dtype_dispatch.h"

namespace mlc {

TEST_CASE("the plan cache tells calls apart by their element type and their strides") {
  using Steps = std::vector<int64_t>;
  const std::array<uint64_t, 2> sizes = {2, 2};
  for (const DType dtype : kFloatingDTypes) {
    with_element_type<kFloatingDTypes>(dtype, [&]<typename Element>(Element) {
      const auto copy = [&](const Steps& input_strides, const Steps& output_strides) {
        std::vector<Element> input = {1, 2, 3, 4};
        std::vector<Element> output(4);
        const std::array inputs = {OperandView{input.data(), sizes, input_strides}};
        run_one_shot({"ij->ij", inputs, {output.data(), sizes, output_strides}, {}, dtype});
        return output;
      };
      CHECK(copy({}, {}) == std::vector<Element>{1, 2, 3, 4});
      CHECK(copy({1, 2}, {}) == std::vector<Element>{1, 3, 2, 4});
      CHECK(copy({0, 1}, {}) == std::vector<Element>{1, 2, 1, 2});
      CHECK(copy({0, 1}, {1, 2}) == std::vector<Element>{1, 1, 2, 2});
    });
  }
}

}  // namespace mlc
