#include <doctest/doctest.h>

#include <algorithm>

#include "guarded_buffer.h"
#include "op/operation_check.h"
#include "op/plan/partial_sums.h"
#include "op/plan/planner.h"
#include "op/random_operations.h"
#include "support/text.h"
#include "targets.h"

namespace mlc {
namespace {

TEST_CASE("the planner's own choice is right on random operations") {
  for (const Target target : runnable_targets()) {
    for (uint64_t seed = 0; seed < 1400 / kSampling; ++seed) {
      Random random(~seed);
      const Operation op = random_operation(random);
      INFO(seed, ": ", describe(op, target));
      REQUIRE(compiles_correctly(
          op, seed % 2 == 0 ? tiny_machine(target, random) : Machine{target, host_profile(), 3}));
    }
  }
}

TEST_CASE("a long sum into a small output is split, with the touches applied once") {
  for (const Target target : runnable_targets()) {
    const Machine machine{target, host_profile(), 3};
    const Operation op{.axes = {{100'003, {5, 3, 0}}, {5, {1, 0, 4}}, {3, {0, 1, 1}}},
                       .touches = {Touch::Relu, Touch::Relu}};
    CHECK(choose_partials(op, machine) > 1);
    CHECK(compiles_correctly(op, machine));
  }
}

TEST_CASE("strides past 4 GiB work") {
  constexpr int64_t kFar = (int64_t{1} << 30) + 3;
  constexpr int64_t kWidth = 19;
  const Operation op{.axes = {{3, {0, kFar, kFar}}, {kWidth, {1, 0, 1}}, {2, {kFar, 1, 0}}}};
  const GuardedBuffer a(4 * (kFar + kWidth));
  const GuardedBuffer b(4 * (2 * kFar + 2));
  for (int64_t m = 0; m < kWidth; ++m) a.as<float>()[m] = 1, a.as<float>()[kFar + m] = static_cast<float>(m);
  for (int64_t n = 0; n < 3; ++n) {
    b.as<float>()[n * kFar] = static_cast<float>(n), b.as<float>()[n * kFar + 1] = 10;
  }
  for (const Target target : runnable_targets()) {
    const Machine machine{target, host_profile()};
    const GuardedBuffer c(4 * (2 * kFar + kWidth));
    OperationProgram(plan_operation(op, machine), machine)(a.data(), b.data(), c.data());
    for (int64_t n = 0; n < 3; ++n) {
      for (int64_t m = 0; m < kWidth; ++m) {
        CHECK(c.as<float>()[n * kFar + m] == static_cast<float>(n + 10 * m));
      }
    }
  }
}

TEST_CASE("strides that are powers of two do not shrink the blocks") {
  constexpr int64_t kSide = 64;
  Operation reversal{.input_count = 1};
  for (int64_t stride = 1; stride <= kSide * kSide * kSide; stride *= kSide) {
    reversal.axes.push_back({kSide, {stride, 0, kSide * kSide * kSide / stride}});
  }
  const Operation gram{.types = all_of_type(DType::Float64),
                       .axes = {{1024, {1, 0, 1}}, {1024, {0, 1, 1024}}, {4096, {1024, 1024, 0}}}};
  for (const std::string& name : built_in_profile_names()) {
    const Machine machine{Target::Avx512, profile_with({48 << 10, 1 << 20, 32 << 20}, name)};
    const Schedule copy = choose_schedule(reversal, 1, machine);
    CHECK(std::min(copy.block.front(), copy.block.back()) >= 16);
    CHECK(choose_schedule(gram, 1, machine).block.back() >= 128);
  }
}

TEST_CASE("only a long operation takes its threads in spite of a fallback") {
  const Machine machine{native_target(), host_profile(), 2};
  const auto length_of_product = [&](int64_t n) {
    const Operation op{.axes = {{n, {0, n, n}}, {n, {1, 0, 1}}, {n, {n, 1, 0}}}};
    return OperationProgram(plan_operation(op, machine), machine).executable.program().longest;
  };
  CHECK(length_of_product(200) == Length::Short);
  CHECK(length_of_product(4000) == Length::Long);
}

TEST_CASE("a tiny operation starts no threads") {
  const Operation op{.axes = {{16, {0, 16, 16}}, {16, {1, 0, 1}}, {16, {16, 1, 0}}}};
  for (const Target target : kAllTargets) {
    CHECK(choose_schedule(op, 1, {target, host_profile(), 64}).threads == 1);
  }
}

}  // namespace
}  // namespace mlc
