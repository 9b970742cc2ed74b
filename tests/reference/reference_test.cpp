#include "reference/reference.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "einsum/expression.h"
#include "reference/random_fill.h"
#include "support/random.h"

namespace mlc {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <typename Number>
struct Array {
  Shape shape;
  std::vector<Number> values;

  TensorView view() const { return {values.data(), shape, row_major_strides(shape)}; }
};

using Floats = Array<float>;

template <typename Number>
CheckResult check_as(DType dtype, std::string_view text, const std::vector<Array<Number>>& inputs,
                     const Array<Number>& output, Touches touches = {},
                     const std::vector<Number>& prior = {}) {
  Evaluation evaluation = {.dtype = dtype,
                           .touches = touches,
                           .prior_output = prior.empty() ? nullptr : prior.data(),
                           .output = output.view()};
  for (const Array<Number>& input : inputs) evaluation.inputs.push_back(input.view());
  return check_against_reference(parse_expression(text), evaluation);
}

CheckResult check(std::string_view text, const std::vector<Floats>& inputs, const Floats& output) {
  return check_as(DType::Float32, text, inputs, output);
}

bool is_in_doubt(const CheckResult& result) { return !result.conclusive && !result.passed; }

/// Whether `output` passes, and fails once any single element is off by a little.
bool is_the_answer(std::string_view text, const std::vector<Floats>& inputs, const Floats& output) {
  for (size_t index = 0; index < output.values.size(); ++index) {
    Floats wrong = output;
    wrong.values[index] += 0.05F;
    if (check(text, inputs, wrong).passed) return false;
  }
  return check(text, inputs, output).passed;
}

Floats random_floats(const Shape& shape, uint64_t seed) {
  Floats array = {shape, std::vector<float>(element_count(shape))};
  fill_uniform(array.values.data(), element_count(shape), DType::Float32, seed);
  return array;
}

Floats matrix_product(const Floats& left, const Floats& right) {
  const int64_t depth = left.shape[1];
  const int64_t columns = right.shape[1];
  Floats product = {{left.shape[0], columns}, std::vector<float>(left.shape[0] * columns)};
  for (int64_t index = 0; index < std::ssize(product.values); ++index) {
    for (int64_t k = 0; k < depth; ++k) {
      product.values[index] +=
          left.values[index / columns * depth + k] * right.values[k * columns + index % columns];
    }
  }
  return product;
}

TEST_CASE("the reference knows each kind of operation") {
  const Floats matrix = {{2, 2}, {1, 2, 3, 4}};
  const Floats pair = {{2}, {5, 7}};
  CHECK(is_the_answer("ij->ji", {matrix}, {{2, 2}, {1, 3, 2, 4}}));
  CHECK(is_the_answer("ii", {matrix}, {{}, {5}}));
  CHECK(is_the_answer("ii,i->i", {matrix, pair}, {{2}, {5, 28}}));
  CHECK(is_the_answer("i,ij,j", {pair, matrix, pair}, {{}, {396}}));
  CHECK(is_the_answer("i,i,i->", {pair, pair, pair}, {{}, {468}}));
  CHECK(is_the_answer(",i,j->j", {{{}, {2}}, pair, pair}, {{2}, {120, 168}}));
  CHECK(is_the_answer("ij,ij->j", {matrix, {{1, 2}, {5, 7}}}, {{2}, {20, 42}}));
  CHECK(is_the_answer("...,...", {{{2, 1}, {1, 2}}, pair}, {{2, 2}, {5, 7, 10, 14}}));
  CHECK(is_the_answer("i...->i", {matrix}, {{2}, {3, 7}}));
  CHECK(is_the_answer("ij->i", {{{2, 0}, {}}}, {{2}, {0, 0}}));
  CHECK(is_the_answer("ij->j", {{{2, 0}, {}}}, {{0}, {}}));
  CHECK(is_the_answer("[[0,1]->[0]],[1]->[1,0]", {matrix, {{3}, {1, 2, 3}}}, {{3, 2}, {3, 7, 6, 14, 9, 21}}));
}

TEST_CASE("one wrong element of a product is caught") {
  const Floats left = random_floats({37, 150}, 1);
  const Floats right = random_floats({150, 41}, 2);
  Floats product = matrix_product(left, right);
  const CheckResult result = check("ik,kj", {left, right}, product);
  CHECK(result.passed);
  CHECK(!result.sampled);
  CHECK(result.checked_elements == 37 * 41);
  CHECK(result.max_error > 0);
  product.values[1000] += 0.002F;
  CHECK(!check("ik,kj", {left, right}, product).passed);
}

TEST_CASE("one wrong element is caught where absolute values dwarf the result") {
  std::string text = "ab";
  std::vector<Floats> chain = {random_floats({16, 16}, 0)};
  Floats product = chain.front();
  for (char label = 'b'; label < 'p'; ++label) {
    text += {',', label, static_cast<char>(label + 1)};
    chain.push_back(random_floats({16, 16}, label));
    product = matrix_product(product, chain.back());
  }
  CHECK(check(text, chain, product).passed);
  product.values[100] += 0.01F * std::ranges::max(product.values);
  CHECK(!check(text, chain, product).passed);
}

TEST_CASE("a sum that cancels may keep its rounding error, but proves nothing") {
  const Floats terms = {{3}, {1, 1e-9F, -1}};
  CHECK(is_in_doubt(check("i->", {terms}, {{}, {0}})));
  const CheckResult wrong = check("i->", {terms}, {{}, {1e-4F}});
  CHECK(wrong.is_wrong());
  CHECK(wrong.finding.starts_with("the result is 9.9999997e-05, not 1.0"));
}

TEST_CASE("a million terms must be right to the type's tolerance") {
  const Floats tenths = {{1'000'000}, std::vector<float>(1'000'000, 0.1F)};
  CHECK(check("i->", {tenths}, {{}, {100'000}}).passed);
  CHECK(!check("i->", {tenths}, {{}, {100'002}}).passed);
  const Array<double> exact_tenths = {{1'000'000}, std::vector<double>(1'000'000, 0.1)};
  CHECK(check_as<double>(DType::Float64, "i->", {exact_tenths}, {{}, {100'000}}).max_error < 1e-14);
  CHECK(!check_as<double>(DType::Float64, "i->", {exact_tenths}, {{}, {100'000.000'001}}).passed);
}

TEST_CASE("complex numbers multiply without conjugation") {
  using Single = std::complex<float>;
  using Double = std::complex<double>;
  const Array<Single> single = {{2}, {{1, 2}, {3, -1}}};
  CHECK(check_as<Single>(DType::Complex64, "i,i", {single, single}, {{}, {Single(5, -2)}}).passed);
  CHECK(!check_as<Single>(DType::Complex64, "i,i", {single, single}, {{}, {Single(5, 2)}}).passed);
  const Array<Double> wide = {{2}, {{1, 2}, {3, -1}}};
  CHECK(check_as<Double>(DType::Complex128, "i,i", {wide, wide}, {{}, {Double(5, -2)}}).passed);
  CHECK(!check_as<Double>(DType::Complex128, "i,i", {wide, wide}, {{}, {Double(5, -2 + 1e-9)}}).passed);
}

TEST_CASE("touches apply before and after the sum") {
  const auto agrees = [](Touches touches, const std::vector<float>& output) {
    return !check_as<float>(DType::Float32, "i->i", {{{3}, {-1, 2, kNan}}}, {{3}, output}, touches,
                            {-4, -8, 1})
                .is_wrong();
  };
  CHECK(agrees({Touch::Zero, Touch::None}, {-1, 2, kNan}));
  CHECK(agrees({Touch::None, Touch::None}, {-5, -6, kNan}));
  CHECK(agrees({Touch::Relu, Touch::Relu}, {0, 2, kNan}));
  CHECK(agrees({Touch::None, Touch::Zero}, {0, 0, 0}));
  CHECK(!agrees({Touch::Relu, Touch::Relu}, {0, 2, 0}));
  CHECK(!agrees({Touch::None, Touch::None}, {-1, 2, kNan}));
}

TEST_CASE("in one product, NaN and infinity must match in kind") {
  const std::vector<Floats> inputs = {{{3}, {kInfinity, kNan, 1}}, {{}, {-2}}};
  CHECK(is_in_doubt(check("i,", inputs, {{3}, {-kInfinity, kNan, -2}})));
  CHECK(check("i,", inputs, {{3}, {kInfinity, kNan, -2}}).is_wrong());
  CHECK(check("i,", inputs, {{3}, {kNan, kNan, -2}}).is_wrong());
  CHECK(check("i,", inputs, {{3}, {-kInfinity, 0, -2}}).is_wrong());
  CHECK(check("i,", inputs, {{3}, {-kInfinity, kNan, kNan}}).is_wrong());
}

TEST_CASE("a result may overflow or underflow its type, but proves nothing then") {
  const Floats extremes = {{2}, {1e30F, 1e-30F}};
  CHECK(is_in_doubt(check("i,i->i", {extremes, extremes}, {{2}, {kInfinity, 0}})));
  CHECK(check("i,i->i", {extremes, extremes}, {{2}, {1e38F, 0}}).is_wrong());
  const Array<double> tiny = {{1}, {1e-200}};
  CHECK(is_in_doubt(check_as<double>(DType::Float64, "i,i", {tiny, tiny}, {{}, {0}})));
}

TEST_CASE("float64 numbers whose squares overflow are judged like any others") {
  const Array<double> huge = {{2}, {3e200, 1e200}};
  CHECK(check_as<double>(DType::Float64, "i->", {huge}, {{}, {4e200}}).passed);
  CHECK(check_as<double>(DType::Float64, "i->", {huge}, {{}, {4.0001e200}}).is_wrong());
}

TEST_CASE("views may have any strides") {
  const std::vector<float> input = {1, 2, 3};
  const std::vector<float> output = {6, 0, 4, 0, 2};
  const Evaluation evaluation = {.inputs = {{&input.back(), {2, 3}, {0, -1}}},
                                 .output = {output.data(), {3}, {2}}};
  CHECK(check_against_reference(parse_expression("ij->j"), evaluation).passed);
}

TEST_CASE("a long evaluation is sampled, and the sample finds any one wrong element") {
  const Floats left = random_floats({301, 20}, 1);
  const Floats right = random_floats({20, 290}, 2);
  const Floats product = matrix_product(left, right);
  const auto sample = [&](const Floats& output, uint64_t seed) {
    const Evaluation evaluation = {.inputs = {left.view(), right.view()}, .output = output.view()};
    return check_against_reference(parse_expression("ik,kj"), evaluation, {.seed = seed, .work_budget = 0});
  };
  Random random(1);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const CheckResult result = sample(product, seed);
    CHECK(result.passed);
    CHECK(result.sampled);
    CHECK(result.checked_elements > 1000);
    CHECK(result.checked_elements < 301 * 290 / 10);
    Floats wrong = product;
    wrong.values[random.below(wrong.values.size())] += 0.01F;
    CHECK(sample(wrong, seed).is_wrong());
  }
}

TEST_CASE("an output that is too large to hold is compared tile by tile") {
  const Floats column = random_floats({3001}, 1);
  Floats square = matrix_product({{3001, 1}, column.values}, {{1, 3001}, column.values});
  const Evaluation evaluation = {
      .inputs = {column.view(), column.view()}, .touches = {.last = Touch::Relu}, .output = square.view()};
  for (float& value : square.values) value = std::max(value, 0.0F);
  square.values.back() += 1;
  const CheckResult result = check_against_reference(parse_expression("i,j"), evaluation);
  CHECK(result.checked_elements == 3001 * 3001);
  CHECK(result.finding.starts_with("element [3000, 3000] is "));
}

TEST_CASE("an order whose intermediates would not fit is not followed") {
  const Floats ones = {{20'000, 2}, std::vector<float>(40'000, 1)};
  const Floats result = {{}, {1.6e9F}};
  const Evaluation evaluation = {
      .inputs = std::vector(4, ones.view()), .output = result.view(), .order = {{0, 1}, {2, 3}, {0, 2}}};
  CHECK(check_against_reference(parse_expression("ia,ja,ib,jb->"), evaluation).passed);
}

TEST_CASE_TEMPLATE("the random fill is uniform in [-1, 1) and repeats", Real, float, double) {
  const auto filled = [](DType dtype, int64_t elements, uint64_t seed) {
    std::vector<Real> values(10'003, 7);
    fill_uniform(values.data(), elements, dtype, seed);
    return values;
  };
  const DType real = sizeof(Real) == sizeof(float) ? DType::Float32 : DType::Float64;
  const DType complex = sizeof(Real) == sizeof(float) ? DType::Complex64 : DType::Complex128;
  const std::vector<Real> values = filled(real, 10'001, 5);
  for (const double quarter : {-1.0, -0.5, 0.0, 0.5}) {
    const auto count =
        std::ranges::count_if(values, [&](Real value) { return value >= quarter && value < quarter + 0.5; });
    CHECK(std::abs(count - 2500) < 200);
  }
  CHECK(std::ranges::count_if(values, [](Real value) { return value >= -1 && value < 1; }) == 10'001);
  CHECK((values == filled(real, 10'001, 5)));
  CHECK((values != filled(real, 10'001, 6)));
  CHECK(std::ranges::count(filled(complex, 5'001, 5), 7) == 1);
}

}  // namespace
}  // namespace mlc
