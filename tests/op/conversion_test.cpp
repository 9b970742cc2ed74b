#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "op/operation_check.h"
#include "support/dtype_dispatch.h"
#include "support/random.h"
#include "targets.h"

namespace mlc {
namespace {

template <typename To, typename From>
std::vector<To> copied_by_kernel(const std::vector<From>& numbers, Target target) {
  Operation op{
      .types = all_of_type(kDTypeOf<To>), .input_count = 1, .axes = {{std::ssize(numbers), {1, 0, 1}}}};
  op.types.stored[kA] = kDTypeOf<From>;
  const Machine machine{target};
  std::vector<To> copy(numbers.size());
  OperationProgram(plan_operation(op, machine), machine)(numbers.data(), nullptr, copy.data());
  return copy;
}

bool is_same_number(float one, float other) {
  return std::isnan(one) ? std::isnan(other) : std::bit_cast<uint32_t>(one) == std::bit_cast<uint32_t>(other);
}

template <typename To, typename From>
int64_t wrong_conversions(const std::vector<From>& numbers, Target target) {
  const std::vector<To> copy = copied_by_kernel<To>(numbers, target);
  int64_t wrong = 0;
  for (size_t index = 0; index < numbers.size(); ++index) {
    wrong += is_same_number(static_cast<float>(copy[index]), static_cast<float>(To(numbers[index]))) ? 0 : 1;
  }
  return wrong;
}

TEST_CASE_TEMPLATE("kernels convert all 65,536 values, and round all between them to nearest even", Narrow,
                   Float16, BFloat16) {
  std::vector<Narrow> all(1 << 16);
  for (size_t bits = 0; bits < all.size(); ++bits) all[bits].bits = static_cast<uint16_t>(bits);
  // Each tie between two narrow numbers has at most 12 digits, and its neighbours differ in the last of 24.
  std::vector<float> wide;
  for (uint32_t upper = 0; upper < 1U << 20; ++upper) {
    for (const uint32_t lower : {0U, 1U, 0xfffU}) wide.push_back(std::bit_cast<float>(upper << 12 | lower));
  }
  for (const Target target : runnable_targets()) {
    CAPTURE(name_of(target));
    CHECK(wrong_conversions<float>(all, target) == 0);
    CHECK(wrong_conversions<double>(all, target) == 0);
    CHECK(wrong_conversions<Narrow>(wide, target) == 0);
  }
}

TEST_CASE_TEMPLATE("kernels convert integers of any size as C++ does", Integer, int8_t, uint8_t, int32_t,
                   int64_t) {
  using Limits = std::numeric_limits<Integer>;
  std::vector<Integer> numbers = {Limits::min(), Limits::max(), 0};
  Random random(1);
  for (int index = 0; index < 4000; ++index)
    numbers.push_back(static_cast<Integer>(static_cast<int64_t>(random.bits()) >> index % 64));
  for (const Target target : runnable_targets()) {
    CAPTURE(name_of(target));
    CHECK(copied_by_kernel<double>(numbers, target) == std::vector<double>(numbers.begin(), numbers.end()));
    CHECK(copied_by_kernel<int64_t>(numbers, target) == std::vector<int64_t>(numbers.begin(), numbers.end()));
  }
}

}  // namespace
}  // namespace mlc
