#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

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

/// The largest share of any thread, as a multiple of an even one.
double imbalance(const BlockLoops& program, int threads) {
  const auto weight = [](const BlockNest& nest, int64_t index) {
    double part = 1;
    for (const BlockLoop& loop : nest.loops) {
      part *= (edges_at(nest, index) & loop.edge_bit) != 0 ? loop.last_size : 1;
    }
    return part;
  };
  std::vector<double> shares(threads);
  for (int thread = 0; thread < program.threads; ++thread) {
    for (int64_t task = program.first_tasks[thread]; task < program.first_tasks[thread + 1]; ++task) {
      const int64_t row = task / program.swept.count;
      const int64_t partial = row / program.outer.count;
      shares[thread] +=
          weight(program.outer, row % program.outer.count) *
          weight(program.swept, task % program.swept.count) *
          static_cast<double>(
              (program.first_sum_block(partial + 1) - program.first_sum_block(partial)).constant());
    }
  }
  return *std::ranges::max_element(shares) * threads / std::accumulate(shares.begin(), shares.end(), 0.0);
}

TEST_CASE("work is shared evenly among 64 threads, with buffers no larger than L2") {
  const auto gemm = [](int64_t m, int64_t n, int64_t k) {
    return Operation{.axes = {{n, {0, k, m}}, {m, {1, 0, 1}}, {k, {m, 1, 0}}}};
  };
  const std::vector<Operation> operations = {
      gemm(2048, 2048, 2048),
      gemm(1009, 997, 1013),
      gemm(70'001, 70'001, 70'001),
      gemm(24, 1'000'003, 96),
      gemm(12, 12, 10'000'019),
      gemm(384, 376, 150'000),
      gemm(1, 8191, 8191),
      gemm(8191, 1, 8191),
      gemm(1, 1, 100'000'000),
      {.axes =
           {{1001, {10'000, 10'000, 10'000}}, {100, {0, 100, 100}}, {100, {1, 0, 1}}, {100, {100, 1, 0}}}},
      {.input_count = 1, .axes = {{5003, {1, 0, 7001}}, {7001, {5003, 0, 1}}}}};
  for (const Target target : kAllTargets) {
    const Machine machine{target, profile_with({32 << 10, 1 << 20, 32 << 20}), 64};
    for (const Operation& written : operations) {
      INFO(describe(written, target));
      exec::Builder out(target);
      const Walk walk = lower(plan_operation(written, machine), machine, out).main;
      CHECK(imbalance(walk.loops.blocks(), machine.threads) < 1.2);
      CHECK(walk.scratch_bytes() <= machine.threads * machine.caches().l2);
    }
  }
}

TEST_CASE("plans for 64 threads give right results") {
  const std::vector<Operation> operations = {
      {.axes = {{301, {0, 130, 263}}, {263, {1, 0, 1}}, {130, {263, 1, 0}}}},
      {.axes = {{5, {0, 1, 7}}, {7, {1, 0, 1}}, {200'003, {7, 5, 0}}}},
      {.input_count = 1, .axes = {{1201, {1, 0, 1103}}, {1103, {1201, 0, 1}}}}};
  for (const Target target : runnable_targets()) {
    // Cheap threads, so that small operations get them all.
    Machine machine{target, profile_with({4 << 10, 32 << 10, 0}), 64};
    machine.profile.prices.fork = 100;
    machine.profile.prices.work_of_thread = 500;
    int most_threads = 0;
    for (const Operation& op : operations) {
      INFO(describe(op, target));
      const OperationProgram program(plan_operation(op, machine), machine);
      // A few may idle where that keeps the blocks whole.
      CHECK(1.1 * program.executable.program().threads >= 64);
      most_threads = std::max(most_threads, program.executable.program().threads);
      CHECK(agrees_with_plain_loops(op, std::cref(program)));
    }
    CHECK(most_threads == 64);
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
