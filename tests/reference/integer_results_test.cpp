#include <doctest/doctest.h>

#include <limits>

#include "reference/matrix_chain.h"
#include "support/random.h"

namespace mlc {
namespace {

template <typename Integer>
MatrixChain integer_chain(const Shape& extents, Touches touches = {}) {
  return {kDTypeOf<Integer>, std::vector(extents.size() - 1, kDTypeOf<Integer>), extents, touches};
}

TEST_CASE_TEMPLATE("any wrong bit of an integer is caught, also by a sample", Integer, int32_t, int64_t) {
  MatrixChain chain = integer_chain<Integer>({50, 5, 60}, {Touch::None, Touch::None, Factor(-7), Factor(3)});
  chain.run();
  Random random(1);
  for (const double work_budget : {1e9, 0.0}) {
    const CheckResult right = chain.judge({.work_budget = work_budget});
    CHECK(right.passed);
    CHECK(right.max_error == 0);
    CHECK(right.sampled == (work_budget == 0));
    for (size_t bit = 0; bit < 8 * sizeof(Integer); ++bit) {
      Integer& element = chain.output<Integer>()[random.below(50 * 60)];
      element ^= Integer{1} << bit;
      CHECK(chain.judge({.seed = bit, .work_budget = work_budget}).is_wrong());
      element ^= Integer{1} << bit;
    }
  }
}

TEST_CASE_TEMPLATE("integers wrap before a ReLU sees them", Integer, int32_t, int64_t) {
  using Limits = std::numeric_limits<Integer>;
  const auto judge = [](Touch last, Integer stored) {
    const std::array<Integer, 2> terms = {Limits::max(), 2};
    const Evaluation evaluation = {.dtype = kDTypeOf<Integer>,
                                   .inputs = {{terms.data(), {2}}},
                                   .touches = {.last = last},
                                   .output = {&stored}};
    return check_against_reference(parse_expression("i->"), evaluation);
  };
  CHECK(judge(Touch::None, Limits::min() + 1).passed);
  CHECK(judge(Touch::None, Limits::max()).finding ==
        concat("the result is ", Limits::max(), ", not ", Limits::min() + 1));
  CHECK(!judge(Touch::Relu, 0).is_wrong());
  CHECK(judge(Touch::Relu, Limits::min() + 1).is_wrong());
}

TEST_CASE("integer sums of many tiles and runs are exact on several threads") {
  CHECK(integer_chain<int64_t>({131, 140, 133}).run().judge({.threads = 2}).passed);
}

TEST_CASE("default integers show a product that leaves out upper halves") {
  MatrixChain chain = integer_chain<int64_t>({1, 1, 1});
  const auto lower_half = [&](size_t input) { return static_cast<int32_t>(chain.input<int64_t>(input)[0]); };
  chain.output<int64_t>()[0] = int64_t{lower_half(0)} * lower_half(1);
  CHECK(chain.judge().is_wrong());
}

TEST_CASE("default integers do not vanish in a long product") {
  for (const int64_t extent : {1, 2, 3}) {
    MatrixChain chain = integer_chain<int32_t>(Shape(300, extent));
    CHECK(chain.run().judge().passed);
    CHECK(std::ranges::all_of(chain.output<int32_t>(), [](int32_t element) { return element % 2 != 0; }));
  }
}

}  // namespace
}  // namespace mlc
