// Operands of their own types, conjugates, alpha and beta.

#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "reference/matrix_chain.h"

namespace mlc {
namespace {

TEST_CASE("operands of every type go into every result that can hold them") {
  for (const DType result : kResultDTypes) {
    for (const DType left : kAllDTypes) {
      for (const DType right : kAllDTypes) {
        if (!can_widen(left, result) || !can_widen(right, result)) continue;
        INFO(name_of(left), " x ", name_of(right), " -> ", name_of(result));
        MatrixChain chain(result, {left, right}, {5, 40, 6});
        CHECK(chain.run().judge().passed);
        chain.evaluation.touches.alpha = Factor(2);
        CHECK(chain.judge().is_wrong());
      }
    }
  }
}

TEST_CASE("zeros of every type are settled by stand-ins of that type") {
  for (const DType result : kResultDTypes) {
    for (const DType operand : kAllDTypes) {
      if (!can_widen(operand, result)) continue;
      INFO(name_of(operand), " -> ", name_of(result));
      MatrixChain chain(result, {operand, result, operand}, {4, 20, 9, 5}, {Touch::None});
      with_element_type(operand, [&]<typename Element>(Element) {
        std::ranges::fill(chain.input<Element>(0), Element(0));
      });
      const CheckResult checked = chain.run().check();
      CHECK(checked.passed);
      CHECK(checked.used_stand_in);
    }
  }
}

TEST_CASE("either operand may be conjugated, which leaves a real one as it is") {
  for (const DType right : {DType::Complex64, DType::Float32}) {
    for (const int conjugated : {0, 1, 2, 3}) {
      MatrixChain chain(DType::Complex64, {DType::Complex64, right}, {9, 20, 8});
      std::vector<TensorView>& inputs = chain.evaluation.inputs;
      inputs[0].is_conjugated = conjugated % 2 != 0;
      inputs[1].is_conjugated = conjugated / 2 != 0;
      CHECK(chain.run().judge().passed);
      inputs[1].is_conjugated = !inputs[1].is_conjugated;
      CHECK(chain.judge().passed == !is_complex(right));
      inputs[0].is_conjugated = !inputs[0].is_conjugated;
      CHECK(chain.judge().is_wrong());
    }
  }
}

TEST_CASE("alpha scales the sum, and beta the output before its first touch") {
  for (const DType dtype : kResultDTypes) {
    for (const Touch touch : {Touch::None, Touch::Relu}) {
      if (is_complex(dtype) && touch == Touch::Relu) continue;
      INFO(name_of(dtype), ", touch ", static_cast<int>(touch));
      const double imaginary = is_complex(dtype) ? 1 : 0;
      MatrixChain chain(dtype, {dtype, dtype}, {9, 20, 8},
                        {touch, touch, Factor({-3, imaginary}), Factor({-2, imaginary})});
      CHECK(chain.run().judge().passed);
      chain.evaluation.touches.beta = Factor({2, imaginary});
      CHECK(chain.judge().is_wrong());
    }
  }
}

TEST_CASE("the allowance follows alpha") {
  for (const double alpha : {1e-12, 1e12}) {
    MatrixChain chain(DType::Float32, {DType::Float32, DType::Float32}, {9, 200, 8},
                      {.alpha = Factor(alpha)});
    chain.spoil_sum = [](double sum) { return static_cast<float>(sum); };
    CHECK(chain.run().judge().passed);
    chain.output<float>()[7] += static_cast<float>(0.01 * alpha);
    CHECK(chain.judge().is_wrong());
  }
}

TEST_CASE("a beta of 0 hides what the output held, and an alpha of 0 the sum") {
  MatrixChain chain(DType::Float32, {DType::Float32, DType::Float32}, {40, 5, 30},
                    {.first = Touch::None, .alpha = Factor(0)});
  CHECK(chain.run().judge().passed);
  chain.evaluation.touches = {.first = Touch::None, .beta = Factor(0)};
  std::ranges::fill(chain.prior<float>(), NAN);
  CHECK(chain.run().judge().passed);
  CHECK(chain.judge({.work_budget = 0}).passed);
}

TEST_CASE("a sample finds one wrong element among factors and conjugates") {
  MatrixChain chain(DType::Complex64, {DType::Complex64, DType::Int8}, {120, 6, 110},
                    {Touch::None, Touch::None, Factor({0.01, 0.02}), Factor({-3, 1})});
  chain.evaluation.inputs[0].is_conjugated = true;
  const CheckResult right = chain.run().judge({.work_budget = 0});
  CHECK(right.passed);
  CHECK(right.sampled);
  chain.output<std::complex<float>>()[7777] += 0.01F;
  CHECK(chain.judge({.work_budget = 0}).is_wrong());
}

TEST_CASE("a ReLU of one number is settled whatever the sign of alpha") {
  for (const DType dtype : {DType::Float32, DType::Float16, DType::Int32}) {
    for (int64_t depth = 10; depth < 26; ++depth) {
      MatrixChain chain(dtype, {DType::UInt8, dtype}, {1, depth, 1},
                        {.last = Touch::Relu, .alpha = Factor(depth % 2 == 0 ? 1 : -1)});
      CHECK(chain.run().check().passed);
    }
  }
}

TEST_CASE("default data keeps a real result in range") {
  using enum DType;
  const auto needs_no_stand_in = [](MatrixChain chain) { return chain.run().judge().passed; };
  CHECK(needs_no_stand_in({Float16, {Int8, Int8}, {4, 5000, 4}}));
  CHECK(needs_no_stand_in({Float16, {UInt8, UInt8}, {4, 5000, 4}}));
  CHECK(needs_no_stand_in({Float16, {UInt8, Float16}, {3, 100'000, 3}}));
  CHECK(needs_no_stand_in({Float16, {Float16, Float16}, {4, 50, 4}, {.alpha = Factor(1e5)}}));
  CHECK(needs_no_stand_in({Float16, {Float16, Float16}, {4, 50, 4}, {.alpha = Factor(1e-6)}}));
  CHECK(needs_no_stand_in({Float16, std::vector(20, Float16), Shape(21, 16)}));
  CHECK(needs_no_stand_in({Float16, std::vector(40, Float16), Shape(41, 1)}));
  CHECK(needs_no_stand_in({Float32, std::vector(30, Int8), Shape(31, 8)}));
  CHECK(needs_no_stand_in({Float32, std::vector(30, UInt8), Shape(31, 8)}));
  CHECK(needs_no_stand_in({Float64, std::vector(30, Int64), Shape(31, 8)}));
}

TEST_CASE_TEMPLATE("random integers use every bit, or keep to a spread", Integer, int8_t, uint8_t, int32_t,
                   int64_t) {
  std::vector<Integer> numbers(1002, 77);
  fill_uniform(numbers.data(), 1001, kDTypeOf<Integer>, 1);
  CHECK(numbers.back() == 77);
  for (size_t bit = 0; bit < 8 * sizeof(Integer); ++bit) {
    const auto count =
        std::ranges::count_if(numbers, [&](Integer number) { return (number >> bit & 1) != 0; });
    CHECK(std::abs(count - 500) < 80);
  }
  fill_uniform(numbers.data(), 1002, kDTypeOf<Integer>, 1, {.centre = 1, .radius = 2.5});
  const std::set<Integer> values(numbers.begin(), numbers.end());
  CHECK(*values.begin() == (std::is_signed_v<Integer> ? -1 : 0));
  CHECK(*values.rbegin() == 3);
}

TEST_CASE_TEMPLATE("random narrow floats are uniform, and use their last digit", Narrow, Float16, BFloat16) {
  std::vector<Narrow> numbers(10'002, Narrow(7));
  fill_uniform(numbers.data(), 10'001, kDTypeOf<Narrow>, 1);
  CHECK(std::ranges::count_if(numbers, [](float number) { return std::abs(number) <= 1; }) == 10'001);
  for (const double quarter : {-1.0, -0.5, 0.0, 0.5}) {
    const auto is_inside = [&](float number) { return number >= quarter && number < quarter + 0.5; };
    CHECK(std::abs(std::ranges::count_if(numbers, is_inside) - 2500) < 200);
  }
  CHECK(std::ranges::count_if(numbers, [](Narrow number) { return number.bits % 2 != 0; }) > 2000);
}

}  // namespace
}  // namespace mlc
