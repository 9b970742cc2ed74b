// Plans whose operands differ in type, are conjugated, or are constant.

#include <limits>

#include "api/fixtures.h"

namespace mlc {
namespace {

using Complex = std::complex<float>;

TEST_CASE("activations of float meet weights of other types") {
  const std::vector<float> x = {0.5F, -1, 2};
  const std::vector<int8_t> bytes = {-128, 2, 3, 4, 5, 127};
  const std::vector<BFloat16> halves = {BFloat16(0.25F), BFloat16(-3.0F)};
  std::vector<float> y(2);
  const EinsumPlan<float> plan("i,oi,o->o", {{x.data(), {3}}, {bytes.data(), {2, 3}}, {halves.data(), {2}}},
                               {y.data(), {2}});
  CHECK_OK(plan.execute());
  CHECK(y == std::vector<float>{-15, -753});

  const std::vector<int8_t> ones(6, 1);
  CHECK_OK(plan.execute({x.data(), ones.data(), halves.data()}, y.data()));
  CHECK(y == std::vector<float>{0.375F, -4.5F});
  CHECK_REFUSED(plan.execute({x.data(), x.data(), x.data()}, y.data()), InvalidArgument,
                "operand 1 is float32, but the einsum was compiled for int8");
}

TEST_CASE("an operand that the sums cannot hold is refused") {
  const double x = 1;
  float y = 0;
  CHECK_REFUSED(EinsumPlan<float>("->", {{&x, {}}}, {&y, {}}).error(), InvalidArgument,
                "operand 0 is float64");
}

TEST_CASE("a narrow output is summed in float, and rounded once") {
  // In float16, 2048 + 1 is 2048 again, and 5001 lies between 5000 and 5004.
  const std::vector<Float16> ones(5003, Float16(1.0F));
  Float16 sum;
  CHECK_OK(
      EinsumPlan<Float16>("i,i->", {{ones.data(), {5003}}, {ones.data(), {5003}}}, {&sum, {}}).execute());
  CHECK(static_cast<float>(sum) == 5004);
}

TEST_CASE_TEMPLATE("integers are exact, and wrap", T, int32_t, int64_t) {
  constexpr T kMost = std::numeric_limits<T>::max();
  const std::vector<T> a = {kMost, 1, kMost, -2};
  const std::vector<T> b = {1, 1, 3, 0};
  std::vector<T> c(2);
  const View<T> output(c.data(), {2});
  CHECK_OK(EinsumPlan<T>("ij,ij->i", {{a.data(), {2, 2}}, {b.data(), {2, 2}}}, output).execute());
  CHECK(c == std::vector<T>{std::numeric_limits<T>::min(), kMost - 2});
  CHECK_REFUSED(EinsumPlan<T>("i->i", {{a.data(), {2}}}, output, PlanOptions().alpha(0.5)).error(),
                InvalidArgument, "alpha must be a whole number");
}

TEST_CASE("either operand may be conjugated, and a real one stays as it is") {
  const Complex a(1, 2);
  const Complex b(3, 4);
  const float real = 2;
  const auto product = [&](std::vector<int> conjugated) {
    Complex c;
    CHECK_OK(EinsumPlan<Complex>(",,->", {{&a, {}}, {&b, {}}, {&real, {}}}, {&c, {}},
                                 PlanOptions().conj(std::move(conjugated)))
                 .execute());
    return c;
  };
  CHECK(product({2}) == a * b * real);
  CHECK(product({0}) == conj(a) * b * real);
  CHECK(product({1}) == a * conj(b) * real);
  CHECK(product({0, 1}) == conj(a * b) * real);
  Complex c;
  CHECK_REFUSED(EinsumPlan<Complex>("->", {{&a, {}}}, {&c, {}}, PlanOptions().conj({1})).error(),
                InvalidArgument, "conj: there is no operand 1");
}

TEST_CASE("constants are prepared by the constructor, or else by the first execution") {
  const Tensor x = integer_tensor({3, 40}, 1);
  const Tensor w = integer_tensor({40, 90}, 2);
  Tensor v = integer_tensor({90, 40}, 3);
  Tensor xw({3, 90});
  std::ranges::copy(matrix_product(x, w), xw.data);
  const std::vector<float> expected = matrix_product(xw, v);

  for (const float* weights : {static_cast<const float*>(w.data), static_cast<const float*>(nullptr)}) {
    std::vector<float> y(expected.size());
    const EinsumPlan<float> plan("bi,ij,jk->bk", {{x.data, {3, 40}}, {weights, {40, 90}}, {v.data, {90, 40}}},
                                 {y.data(), {3, 40}}, PlanOptions().constant({1, 2}));
    CHECK(plan.flops() == 2 * 3 * 40 * 40);
    CHECK(plan.constant_bytes() >= 40 * 40 * sizeof(float));
    for (int run = 0; run < 2; ++run) {
      CHECK_OK(plan.execute({x.data, w.data, v.data}, y.data()));
      CHECK(y == expected);
    }
    CHECK_REFUSED(plan.execute({x.data, v.data, v.data}, y.data()), InvalidArgument, "not where it was");
    CHECK_REFUSED(plan.execute({x.data, w.data, v.data}, v.data), InvalidArgument, "the output overlaps it");
  }
}

}  // namespace
}  // namespace mlc
