#include <algorithm>
#include <cmath>
#include <memory>
#include <type_traits>

#include "api/fixtures.h"
#include "runtime/lru_cache.h"

namespace mlc {
namespace {

using Floats = std::vector<float>;
using Sizes = std::vector<uint64_t>;

constexpr const char* kProduct = "[0,1],[1,2]->[0,2]";

static_assert(!std::is_default_constructible_v<Tensor>);
static_assert(std::is_nothrow_move_constructible_v<Tensor>);

TEST_CASE("a tensor owns aligned zeros, or borrows") {
  for (const uint64_t rows : {3, 300'000}) {
    const Tensor owner({rows, 2, 2});
    CHECK(owner.ownsData);
    CHECK(owner.strides == Sizes{4, 2, 1});
    CHECK(elements_of(owner) == Floats(4 * rows));
    CHECK(reinterpret_cast<uintptr_t>(owner.data) % 64 == 0);
  }
  Floats memory(6);
  const Tensor borrower(memory.data(), {2, 3});
  CHECK(!borrower.ownsData);
  CHECK(borrower.data == memory.data());
  CHECK(Tensor(Sizes{}).size() == 1);
  CHECK(Tensor({4, 0}).size() == 0);
}

TEST_CASE("tensors copy and move") {
  Tensor first = integer_tensor({2, 3}, 1);
  const Floats values = elements_of(first);
  Tensor copy = first;
  fill_number(first, 9);
  CHECK(copy.ownsData);
  CHECK(elements_of(copy) == values);

  const float* address = copy.data;
  first = std::move(copy);
  CHECK(first.data == address);
  Tensor& same = first;
  first = same;
  first = std::move(same);
  CHECK(elements_of(first) == values);

  const Tensor borrower(first.data, {6});
  copy = borrower;
  CHECK(!copy.ownsData);
  CHECK(copy.data == address);
  CHECK(copy.dim_sizes == Sizes{6});
}

TEST_CASE("a tensor too large to exist has no data, and is refused") {
  Tensor huge({uint64_t{1} << 40, uint64_t{1} << 40});
  CHECK(huge.data == nullptr);
  fill_number(huge, 1);
  CHECK(huge.to_string() == "tensor(null)");
  CHECK_REFUSED(unary_zero(huge), LimitExceeded, "too large");
  CHECK_REFUSED(einsum({huge}, huge, "ij->ji"), LimitExceeded, "too large");
}

TEST_CASE("fills") {
  Tensor tensor({2, 2});
  fill_number(tensor, 1.5);
  CHECK(elements_of(tensor) == Floats{1.5, 1.5, 1.5, 1.5});
  fill_counting_up(tensor, 1, 0.5);
  CHECK(elements_of(tensor) == Floats{1, 1.5, 2, 2.5});
  fill_counting_down(tensor, 1, 2);
  CHECK(elements_of(tensor) == Floats{1, -1, -3, -5});
  fill_lambda(tensor, [](const Tensor& self, size_t index) { return self.data[index] * index; });
  CHECK(elements_of(tensor) == Floats{0, -1, -6, -15});

  Tensor one({1000}), other({1000});
  fill_random(one);
  fill_random(other);
  const auto [least, most] = std::ranges::minmax(elements_of(one));
  CHECK((least >= 0 && least < 0.1 && most > 0.9 && most < 1));
  CHECK(elements_of(one) != elements_of(other));
}

TEST_CASE("to_string nests brackets") {
  const auto counted = [](const Sizes& sizes) {
    Tensor tensor(sizes);
    fill_counting_up(tensor, 0.5, 1);
    return tensor.to_string("t");
  };
  CHECK(counted({}) == "t(0.5)");
  CHECK(counted({2, 0}) == "t([])");
  CHECK(counted({3}) == "t([0.5, 1.5, 2.5])");
  CHECK(counted({2, 1}) == "t(\n[[0.5],\n [1.5]])");
  CHECK(counted({2, 1, 2}) == "t(\n[[[0.5, 1.5]],\n\n [[2.5, 3.5]]])");
}

TEST_CASE("unary operations take any rank, and work in place") {
  for (const Sizes& sizes : {Sizes{}, {0, 3}, {37}, {3, 5, 7, 2}, {301, 1003}, Sizes(200, 1)}) {
    Tensor input = integer_tensor(sizes, 2), output(sizes);
    Floats rectified = elements_of(input);
    for (float& value : rectified) value = std::max(value, 0.0F);

    CHECK_OK(unary_identity(input, output));
    CHECK(elements_of(output) == elements_of(input));
    CHECK_OK(unary_relu(input, output));
    CHECK(elements_of(output) == rectified);
    CHECK_OK(unary_relu(input, input));
    CHECK(elements_of(input) == rectified);
    fill_number(output, NAN);
    CHECK_OK(unary_zero(output));
    CHECK(elements_of(output) == Floats(output.size()));
  }
  Tensor wide({2, 3}), tall({3, 2});
  CHECK_REFUSED(unary_relu(wide, tall), ExecuteWrongDimension, "shape 2x3, but the output has shape 3x2");
}

TEST_CASE("gemm adds to its output") {
  const Tensor a = integer_tensor({5, 19}, 1), b = integer_tensor({7, 5}, 2);
  Tensor c({7, 19});
  fill_number(c, 100);
  Floats expected = matrix_product(b, a);
  for (float& value : expected) value += 100;
  CHECK_OK(gemm(a, b, c));
  CHECK(elements_of(c) == expected);

  CHECK_REFUSED(gemm(a, Tensor({7, 5, 1}), c), TensorExpected2DTensor, "operand 1 has shape 7x5x1");
  CHECK_REFUSED(gemm(a, Tensor({7, 1}), c), ExecuteWrongDimension, "5x19, 7x1 and 7x19");
  CHECK(elements_of(c) == expected);
}

TEST_CASE("a contraction applies its touches") {
  const Tensor a = integer_tensor({6, 5}, 1), b = integer_tensor({5, 9}, 2),
               prior = integer_tensor({6, 9}, 3);
  const auto touched = [](UnaryType touch, float value) {
    return touch == UnaryType::Zero || (touch == UnaryType::ReLU && value < 0) ? 0 : value;
  };
  const auto touches = {UnaryType::None, UnaryType::Zero, UnaryType::ReLU, UnaryType::Identity};
  for (const UnaryType first : touches) {
    for (const UnaryType last : touches) {
      Floats expected = matrix_product(a, b);
      for (size_t i = 0; i < expected.size(); ++i)
        expected[i] = touched(last, touched(first, prior.data[i]) + expected[i]);
      Tensor c = prior;
      CHECK_OK(contraction(a, b, c, kProduct, first, last));
      CHECK(elements_of(c) == expected);
    }
  }
  Tensor c = prior;
  CHECK_OK(contraction(a, b, c, kProduct));
  CHECK(elements_of(c) == matrix_product(a, b));
}

TEST_CASE("a contraction is one operation, even if einsum has cached the expression") {
  Tensor a({2, 2}), c({2, 2});
  const char* nested = "[[0,1]->[1,0]],[1,2]->[0,2]";
  CHECK_OK(einsum({a, a}, c, nested));
  CHECK_REFUSED(contraction(a, a, c, nested), ExpectedSingleContraction, "has 2 on 2");
  CHECK_REFUSED(contraction(a, a, c, "ij->ji"), ExpectedSingleContraction, "has 1 on 1");
}

TEST_CASE("einsum takes every kind of list, and either form of expression") {
  Tensor a = integer_tensor({4, 5}, 1), b = integer_tensor({5, 6}, 2), c({4, 6});
  const auto check_product = [&](const Error& error) {
    CHECK_OK(error);
    CHECK(elements_of(c) == matrix_product(a, b));
    fill_number(c, NAN);
  };
  const std::vector<std::reference_wrapper<const Tensor>> references = {a, b};
  check_product(einsum({a, b}, c, kProduct));
  check_product(einsum({&a, &b}, c, "ik,kj"));
  check_product(einsum(references, c, std::string("ik,kj->ij")));
  check_product(einsum(std::vector<Tensor*>{&a, &b}, c, kProduct));

  const std::unique_ptr<TensorOperation> operation(einsum_operation({{4, 5}, {5, 6}}, {4, 6}, kProduct));
  CHECK(operation->getSetupError().ok());
  check_product(operation->execute({a, b}, c));
  check_product(operation->execute({&a, &b}, c));
  check_product(operation->execute(references, c));
  check_product(operation->execute(std::vector<const Tensor*>{&a, &b}, c));
}

TEST_CASE("einsum takes many inputs, and an output that is one of them") {
  Tensor two({3}), product({3});
  fill_number(two, 2);
  CHECK_OK(einsum(std::vector<Tensor*>(12, &two), product, "i,i,i,i,i,i,i,i,i,i,i,i->i"));
  CHECK(elements_of(product) == Floats(3, 4096));

  Tensor a = integer_tensor({70, 70}, 1);
  const Floats square = matrix_product(a, a);
  CHECK_OK(einsum({a, a}, a, kProduct));
  CHECK(elements_of(a) == square);
}

TEST_CASE("each fault has its type, and leaves the output alone") {
  Tensor a({3, 4}), b({4, 5}), c({3, 5});
  fill_number(c, 7);
  CHECK_REFUSED(einsum({a, b}, c, "0,1],[1,2]->[0,2]"), ParseExpectedLeftBracket, "^");
  CHECK_REFUSED(einsum({a, b}, c, "[0,1],[1,2]->[0,2"), ParseExpectedRightBracket, "^");
  CHECK_REFUSED(einsum({a, b}, c, "[0,1],[1,2]"), ParseExpectedArrow, "^");
  CHECK_REFUSED(einsum({a, b}, c, "[0,1][1,2]->[0,2]"), ParseExpectedComma, "^");
  CHECK_REFUSED(einsum({a, b}, c, "[0,],[1,2]->[0,2]"), ParseExpectedDimensionList, "^");
  CHECK_REFUSED(einsum({a, b}, c, "ik,kj->iz"), ParseInvalidExpression, "'z'");
  CHECK_REFUSED(einsum({a}, c, kProduct), EinsumNotEnoughInputTensors, "1 input");
  CHECK_REFUSED(einsum({a, b, b}, c, kProduct), EinsumTooManyInputTensors, "3 inputs");
  CHECK_REFUSED(einsum({&a, nullptr}, c, kProduct), EinsumNullPtrAsInputTensor, "operand 1");
  CHECK_REFUSED(einsum({a, a}, c, kProduct), ExecuteWrongDimension, "size 4 in operand 0 but size 3");
  CHECK_REFUSED(einsum({a, b}, c, "ik,kj->ji"), ExecuteWrongDimension, "3x5, but the expression gives 5x3");
  CHECK_REFUSED(contraction(a, Tensor(nullptr, {4, 5}), c, kProduct), InvalidArgument, "data of operand 1");
  b.strides = {1, 4};
  CHECK_REFUSED(einsum({a, b}, c, kProduct), InvalidArgument, "strides 1,4, which are not row-major");
  CHECK(elements_of(c) == Floats(15, 7));
}

TEST_CASE("an operation checks its arguments, and remembers a failed set-up") {
  Tensor a({3, 4}), b({4, 5}), c({3, 5});
  std::unique_ptr<TensorOperation> operation(
      einsum_operation({a.dim_sizes, b.dim_sizes}, c.dim_sizes, kProduct));
  CHECK_REFUSED(operation->execute({a}, c), EinsumNotEnoughInputTensors, "2 inputs, but was given 1");
  CHECK_REFUSED(operation->execute({a, b, b}, c), EinsumTooManyInputTensors, "was given 3");
  CHECK_REFUSED(operation->execute({nullptr, &b}, c), EinsumNullPtrAsInputTensor, "operand 0");
  CHECK_REFUSED(operation->execute({a, a}, c), ExecuteWrongDimension, "operand 1 has shape 3x4");
  CHECK_REFUSED(operation->execute({a, b}, a), ExecuteWrongDimension, "the output has shape 3x4");
  CHECK_OK(operation->execute({a, b}, c));

  operation.reset(einsum_operation({a.dim_sizes, b.dim_sizes}, c.dim_sizes, "[0,1],[1,2]"));
  CHECK_REFUSED(operation->execute({a, b}, c), ParseExpectedArrow, "'->'");
  CHECK_REFUSED(operation->execute({a}, c), ParseExpectedArrow, "'->'");
  CHECK_REFUSED(operation->getSetupError(), ParseExpectedArrow, "'->'");
}

TEST_CASE("the cache drops what was used longest ago") {
  LruCache<int> cache(2);
  cache.insert("a", 1);
  cache.insert("b", 2);
  CHECK(cache.insert("a", 9) == 1);
  cache.insert("c", 3);
  CHECK(cache.find("b") == nullptr);
  CHECK(*cache.find("a") == 1);
  CHECK(*cache.find("c") == 3);
}

}  // namespace
}  // namespace mlc
