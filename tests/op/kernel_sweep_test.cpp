#include <doctest/doctest.h>

#include "op/operation_check.h"
#include "op/random_operations.h"
#include "support/random.h"
#include "targets.h"

namespace mlc {
namespace {

/// Column-major, with padded leading dimensions, and a batch-reduce axis outside k.
Operation gemm(DType dtype, int64_t m, int64_t n, int64_t k, int64_t batch, Random& random) {
  const int64_t lda = m + random.below(9);
  const int64_t ldb = k + random.below(9);
  const int64_t ldc = m + random.below(9);
  return {
      .types = all_of_type(dtype),
      .axes = {{n, {0, ldb, ldc}}, {m, {1, 0, 1}}, {batch, {lda * k + 3, ldb * n + 5, 0}}, {k, {lda, 1, 0}}},
      .touches = {random.chance(0.5) ? Touch::Zero : Touch::None}};
}

void require_correct(const Operation& op, Target target) {
  INFO(describe(op, target));
  REQUIRE(compiles_correctly(op, {target, host_profile()}));
}

TEST_CASE("GEMM is right for m and n from 1 to 64 and k in 1, 16, 32, 64, 128") {
  for (const Target target : runnable_targets()) {
    Random random(1);
    for (int64_t index = 0; index < int64_t{64} * 64 * 5; index += kSampling == 1 ? 1 : 3 * kSampling + 2) {
      const int64_t k = std::array{1, 16, 32, 64, 128}[index % 5];
      require_correct(gemm(DType::Float32, 1 + index / 5 % 64, 1 + index / 5 / 64, k, 1, random), target);
    }
  }
}

TEST_CASE("batch-reduce GEMM is right in every type, with every pair of touches") {
  constexpr std::array kTouches = {Touch::None, Touch::Zero, Touch::Relu};
  for (const Target target : runnable_targets()) {
    Random random(2);
    for (int index = 0; index < 2880 / kSampling; ++index) {
      const DType dtype = kResultDTypes[index % 8];
      Operation op = gemm(dtype, 1 + random.below(70), 1 + random.below(30), 1 + random.below(20),
                          1 + random.below(16), random);
      if (!is_complex(dtype)) op.touches = {kTouches[index % 3], kTouches[index / 3 % 3]};
      op.types = random_types(dtype, random);
      add_random_factors(op.touches, op.types.sum, random);
      require_correct(op, target);
    }
  }
}

TEST_CASE("every type widens to every other that holds it, in each kind of kernel and for all remainders") {
  using Strides = std::array<PerOperand<int64_t>, 2>;
  constexpr int64_t kPitch = 40;
  // Along the lanes and across them: as vectors, as scalars, lane by lane, in dot products, and repeated.
  constexpr std::array kUses = {Strides{{{1, 0, 1}, {kPitch, 1, 0}}}, Strides{{{0, 1, 1}, {1, kPitch, 0}}},
                                Strides{{{1, 1, 1}, {kPitch, kPitch, 0}}},
                                Strides{{{1, 1, 0}, {kPitch, kPitch, 1}}},
                                Strides{{{0, 0, 1}, {1, 1, kPitch}}}};
  for (const Target target : runnable_targets()) {
    Random random(6);
    for (const DType result : kResultDTypes) {
      for (const DType stored : kAllDTypes) {
        for (int index = 0; can_widen(stored, result) && index < 17 * 5;
             index += kSampling == 1 ? 1 : kSampling + 2) {
          const Strides& use = kUses[index % 5];
          Operation op{.types = random_types(result, random), .axes = {{1 + index / 5, use[0]}, {3, use[1]}}};
          op.types.stored[kA] = stored;
          op.types.conjugated[kA] = is_complex(stored) && random.chance(0.5);
          require_correct(op, target);
        }
      }
    }
  }
}

TEST_CASE("zero, copy, ReLU and transposing kernels are right for all remainders") {
  for (const Target target : runnable_targets()) {
    Random random(3);
    for (int64_t index = 0; index < int64_t{35} * 35 * 8; index += kSampling == 1 ? 1 : kSampling + 2) {
      const int64_t rows = 1 + index / 8 % 35;
      const int64_t columns = 1 + index / 8 / 35;
      const int64_t pitch = columns + random.below(3);
      Operation op{.types = random_types(kResultDTypes[index % 8], random), .input_count = 1};
      if (!is_complex(op.types.sum) && random.chance(0.5)) op.touches.last = Touch::Relu;
      op.axes = {{rows, {1, 0, pitch}}, {columns, {rows + random.below(3), 0, 1}}};
      require_correct(op, target);
      op.input_count = random.below(2);
      op.axes = {{rows, {op.input_count * (pitch + 1), 0, pitch}}, {columns, {op.input_count, 0, 1}}};
      require_correct(op, target);
    }
  }
}

TEST_CASE("bytes are copied and transposed as they are, which is how constants are packed") {
  for (const Target target : runnable_targets()) {
    for (int64_t index = 0; index < int64_t{35} * 8; ++index) {
      const int64_t rows = 1 + index % 7;
      const int64_t columns = 1 + index / 8;
      Operation op{.types = all_of_type(index % 2 == 0 ? DType::Int8 : DType::UInt8), .input_count = 1};
      op.axes = {{rows, {1, 0, columns + 1}}, {columns, {rows, 0, 1}}};
      require_correct(op, target);
      op.axes = {{rows, {columns, 0, columns + 1}}, {columns, {1, 0, 1}}};
      require_correct(op, target);
    }
  }
}

TEST_CASE("long rows are streamed rightly, wherever they start and end") {
  for (const Target target : runnable_targets()) {
    const Machine machine{target, profile_with({1 << 10, 2 << 10, 0}), 2};
    Random random(5);
    int streamed = 0;
    for (int index = 0; index < 400 / kSampling; ++index) {
      Operation op{.types = all_of_type(sum_type_of(kResultDTypes[index % 8])), .input_count = 1};
      const int64_t columns = 1024 / op.types.bytes(kC) + random.below(100);
      const int64_t pitch = columns + random.below(4);
      op.axes = {{24 + random.below(3), {columns + 5, 0, random.chance(0.2) ? -pitch : pitch}},
                 {columns, {1, 0, 1}}};
      const OperationProgram program(plan_operation(op, machine), machine);
      INFO(describe(op, target));
      REQUIRE(agrees_with_plain_loops(op, std::cref(program)));
      streamed += std::ranges::any_of(program.executable.program().functions, [](const exec::Function& each) {
        return std::get<Kernel>(each.origin).stores == Stores::StreamedRows;
      });
    }
    CHECK(streamed > 200 / kSampling);
  }
}

TEST_CASE("permutations of many short axes are right") {
  constexpr std::array kExtents = {2, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8, 19};
  for (const Target target : runnable_targets()) {
    Random random(4);
    for (int index = 0; index < 1600 / kSampling; ++index) {
      Operation op{.types = random_types(kResultDTypes[random.chance(0.3) ? 0 : index % 8], random),
                   .input_count = 1};
      if (!is_complex(op.types.sum) && random.chance(0.3)) op.touches = {Touch::None, Touch::Relu};
      while (op.elements(kC) < 600) op.axes.push_back({kExtents[random.below(kExtents.size())], {1, 0, 1}});
      for (const Operand operand : kOperands) lay_out(op, operand, random);
      require_correct(op, target);
    }
  }
}

}  // namespace
}  // namespace mlc
