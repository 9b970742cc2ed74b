#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "guarded_buffer.h"
#include "op/blocking.h"
#include "op/compiled_operation.h"
#include "op/describe.h"
#include "op/lower.h"
#include "op/operation_check.h"
#include "op/planner.h"
#include "support/random.h"
#include "support/text.h"
#include "targets.h"

namespace mlc {
namespace {

/// With caches this small, small shapes need all that large ones do.
Machine tiny_machine(Target target, Random& random) {
  const int64_t l2 = int64_t{2048} << random.below(8);
  return {target,
          {l2 / 4, l2, 0, random.chance(0.5) ? CoreFamily::Zen : CoreFamily::Generic},
          1 + random.below(5)};
}

/// Gives the tensor's axes a random order, and at times gaps, reversals and repeats.
void lay_out(Operation& op, Operand operand, Random& random) {
  AxisList order = op.memory_order(operand);
  for (size_t place = order.size(); place > 1; --place) {
    std::swap(order[place - 1], order[random.below(place)]);
  }
  const bool is_view = random.chance(0.2);
  int64_t stride = is_view && random.chance(0.3) ? 2 : 1;
  for (const int axis : order) {
    const bool repeats = is_view && operand != kC && random.chance(0.1);
    op.axes[axis].strides[operand] = repeats ? 0 : is_view && random.chance(0.2) ? -stride : stride;
    stride = stride * op.axes[axis].extent + (is_view ? random.below(3) : 0);
  }
}

Operation random_operation(Random& random) {
  constexpr std::array kExtents = {2, 3, 4, 5, 7, 8, 12, 16, 17, 20, 32, 37, 48, 64, 100, 131, 1500};
  constexpr std::array<PerOperand<int64_t>, 5> kKinds = {
      {{1, 0, 1}, {0, 1, 1}, {1, 1, 0}, {1, 1, 1}, {1, 0, 0}}};
  Operation op{.types = all_of_type(kAllDTypes[random.below(4)]), .input_count = random.chance(0.75) ? 2 : 1};
  int64_t volume = 1;
  for (int tries = random.below(8); tries > 0; --tries) {
    const int64_t extent = kExtents[random.below(kExtents.size())];
    if (volume * extent > 60'000) continue;
    volume *= extent;
    op.axes.push_back({extent, kKinds[op.input_count == 2  ? random.below(7) % 4
                                      : random.chance(0.3) ? 4
                                                           : 0]});
  }
  for (const Operand operand : kOperands) lay_out(op, operand, random);
  if (random.chance(0.3)) op.touches.first = Touch::None;
  if (!is_complex(op.types.sum) && random.chance(0.2)) op.touches = {Touch::Relu, Touch::Relu};
  return fuse_axes(op);
}

TEST_CASE("every strategy is right on random operations, and every feature is reached") {
  for (const Target target : runnable_targets()) {
    std::set<std::string> unseen = {"_gemm",    "_brgemm",    "_dot",           "_lanewise",
                                    "_reduce",  "_transpose", "_copy",          "A packed",
                                    "B packed", "C staged",   "streaming",      "by block",
                                    "by slab",  "at a time",  "second operand", "3 threads"};
    for (uint64_t seed = 0; seed < (kSampling == 1 ? 700 : 200); ++seed) {
      Random random(seed);
      const Operation op = random_operation(random);
      const Machine machine = tiny_machine(target, random);
      for (const Strategy& plain : plain_strategies(op, machine)) {
        const std::vector<Strategy> variants = variants_of(plain, machine);
        Schedule schedule = unblocked_schedule(variants[random.below(variants.size())], machine);
        fit_blocks(schedule, machine);
        if (seed % 4 == 0) polish_blocks(schedule, machine);
        schedule.threads = machine.threads;
        KernelSet kernels(target);
        const BlockProgram program = lower(schedule, machine, kernels);
        kernels.seal();

        const std::string text = join(describe(schedule, program, machine, kernels.listings()), "\n");
        std::erase_if(unseen,
                      [&](const std::string& feature) { return text.find(feature) != std::string::npos; });
        INFO(seed, ": ", describe(op, target), "\n", text);
        const GuardedBuffer scratch(program.scratch_bytes());
        REQUIRE(agrees_with_plain_loops(op, [&](const void* a, const void* b, void* c) {
          program.run(kernels, a, b, c, scratch.data());
        }));
      }
    }
    CHECK(join(unseen, ", ") == "");
  }
}

TEST_CASE("the planner's own choice is right on random operations") {
  for (const Target target : runnable_targets()) {
    for (uint64_t seed = 0; seed < 1400 / kSampling; ++seed) {
      Random random(~seed);
      const Operation op = random_operation(random);
      INFO(seed, ": ", describe(op, target));
      REQUIRE(compiles_correctly(
          op, seed % 2 == 0 ? tiny_machine(target, random) : Machine{target, host_caches(), 3}));
    }
  }
}

TEST_CASE("a long sum into a small output is split, with the touches applied once") {
  for (const Target target : runnable_targets()) {
    const Machine machine{target, host_caches(), 3};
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
    KernelSet kernels(target);
    const CompiledOperation compiled(op, {target, host_caches()}, kernels);
    kernels.seal();
    const GuardedBuffer c(4 * (2 * kFar + kWidth));
    compiled.run(kernels, a.data(), b.data(), c.data(), GuardedBuffer(compiled.scratch_bytes()).data());
    for (int64_t n = 0; n < 3; ++n) {
      for (int64_t m = 0; m < kWidth; ++m) {
        CHECK(c.as<float>()[n * kFar + m] == static_cast<float>(n + 10 * m));
      }
    }
  }
}

/// The largest share of any thread, as a multiple of an even one.
double imbalance(const BlockProgram& program, int threads) {
  const auto weight = [](const BlockNest& nest, int64_t index) {
    double part = 1;
    for (const BlockLoop& loop : nest.loops) {
      part *= (locate(nest, index).edges & loop.edge_bit) != 0 ? loop.last_size : 1;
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
          static_cast<double>(program.first_sum_block(partial + 1) - program.first_sum_block(partial));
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
    const Machine machine{target, {32 << 10, 1 << 20, 32 << 20}, 64};
    for (const Operation& written : operations) {
      INFO(describe(written, target));
      const Operation op = fuse_axes(written);
      KernelSet kernels(target);
      const BlockProgram program =
          lower(plan_operation(op, choose_partials(op, machine), machine), machine, kernels);
      CHECK(imbalance(program, machine.threads) < 1.2);
      CHECK(program.scratch_bytes_per_thread <= machine.caches.l2);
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
  for (const CoreFamily family : {CoreFamily::Generic, CoreFamily::Zen}) {
    const Machine machine{Target::Avx512, {48 << 10, 1 << 20, 32 << 20, family}};
    const Schedule copy = plan_operation(reversal, 1, machine);
    CHECK(std::min(copy.block.front(), copy.block.back()) >= 16);
    CHECK(plan_operation(gram, 1, machine).block.back() >= 128);
  }
}

TEST_CASE("a tiny operation starts no threads") {
  const Operation op{.axes = {{16, {0, 16, 16}}, {16, {1, 0, 1}}, {16, {16, 1, 0}}}};
  for (const Target target : kAllTargets) {
    CHECK(plan_operation(op, 1, {target, host_caches(), 64}).threads == 1);
  }
}

}  // namespace
}  // namespace mlc
