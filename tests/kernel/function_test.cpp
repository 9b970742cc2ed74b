#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "guarded_buffer.h"
#include "isa/executable_memory.h"
#include "kernel/contraction.h"
#include "machine/profile.h"
#include "support/random.h"
#include "targets.h"

namespace mlc {
namespace {

using Kind = Kernel::Kind;
using enum ElementFunction;

constexpr std::array kFunctions = {Negate, Abs, Relu, Sqrt, Exp, Log, Tanh, Sigmoid, Erf, Gelu};

long double scalar_function(ElementFunction function, long double x) {
  const std::array results = {-x,
                              std::abs(x),
                              x < 0 ? 0 : x,
                              std::sqrt(x),
                              std::exp(x),
                              std::log(x),
                              std::tanh(x),
                              1 / (1 + std::exp(-x)),
                              std::erf(x),
                              x / 2 * std::erfc(-x / std::sqrt(2.0L))};
  return results[static_cast<size_t>(function)];
}

template <typename Real>
Real touched(Touch touch, Real x) {
  return touch == Touch::Zero || (touch == Touch::Relu && x < 0) ? 0 : x;
}

/// Calls `visit` with the offsets of each combination of indices.
template <typename Visit>
void for_each_index(std::span<const KernelLoop> loops, PerOperand<int64_t> at, const Visit& visit) {
  if (loops.empty()) return visit(at);
  for (int64_t index = 0; index < loops.front().extent; ++index) {
    for_each_index(loops.subspan(1), at, visit);
    for (const Operand operand : kOperands) at[operand] += loops.front().strides[operand];
  }
}

/// Holds multiples of a quarter, whose products add up exactly in any order, and ends at a guard page.
template <typename Real>
struct Tensor {
  Tensor(const Kernel& kernel, Operand operand, Random& random)
      : size(size_of(kernel, operand)), buffer(size * sizeof(Real)), data(buffer.as<Real>()) {
    std::generate_n(data, size, [&] { return static_cast<Real>(random.below(13) - 5) / 4; });
  }

  static int64_t size_of(const Kernel& kernel, Operand operand) {
    int64_t size = 1;
    for (const KernelLoop& loop : kernel.loops) size += (loop.extent - 1) * loop.strides[operand];
    return size;
  }

  int64_t size;
  GuardedBuffer buffer;
  Real* data;
};

/// Relative to the expected value, or to `least_scale` if that is more.
template <typename Real>
bool is_close(Real actual, Real expected, Real least_scale) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected || std::abs(actual - expected) <= 4 * std::numeric_limits<Real>::epsilon() *
                                                                  std::max(std::abs(expected), least_scale);
}

template <typename Real>
void require_right(Kernel kernel, Target target, Random& random) {
  kernel.types = all_of_type(sizeof(Real) == 4 ? DType::Float32 : DType::Float64);
  INFO(name_of(target), ": ", to_string(kernel));
  const Tensor<Real> a(kernel, kA, random);
  const Tensor<Real> b(kernel, kB, random);
  const Tensor<Real> c(kernel, kC, random);
  if (kernel.kind == Kind::Copy) a.data[random.below(a.size)] = std::numeric_limits<Real>::quiet_NaN();

  std::vector<Real> sums(c.size);
  std::vector<Real> expected(c.data, c.data + c.size);
  for_each_index(kernel.loops, {}, [&](const PerOperand<int64_t>& at) {
    if (kernel.kind != Kind::Touch)
      sums[at[kC]] += a.data[at[kA]] * (kernel.kind == Kind::Contract ? b.data[at[kB]] : 1);
  });
  for_each_index(kernel.loops, {}, [&](const PerOperand<int64_t>& at) {
    const Real x = touched(kernel.touches.last, touched(kernel.touches.first, c.data[at[kC]]) + sums[at[kC]]);
    expected[at[kC]] = static_cast<Real>(scalar_function(*kernel.function, x));
  });

  ExecutableMemory(generate(kernel, target).code)
      .function_at<KernelFunction>(0)(a.data, b.data, c.data, nullptr);
  const Real least_scale = kernel.function == Gelu ? 1 : 0;
  REQUIRE(std::ranges::equal(std::span(c.data, c.size), expected,
                             [&](Real actual, Real exact) { return is_close(actual, exact, least_scale); }));
}

/// `make` gets the lanes and the registers of the target.
void sweep(const std::function<Kernel(int lanes, int registers, Random&)>& make) {
  constexpr std::array kTouches = {Touch::None, Touch::Zero, Touch::Relu};
  for (const Target target : runnable_targets()) {
    Random random(1);
    for (int index = 0; index < 640; ++index) {
      const bool is_single = index % 2 == 0;
      const TargetFacts& facts = facts_of(target);
      Kernel kernel = make(facts.vector_bytes / (is_single ? 4 : 8), facts.vector_registers, random);
      kernel.function = kFunctions[index / 2 % kFunctions.size()];
      kernel.touches = {kTouches[random.below(3)], random.chance(0.2) ? Touch::Relu : Touch::None};
      is_single ? require_right<float>(kernel, target, random)
                : require_right<double>(kernel, target, random);
    }
  }
}

TEST_CASE("a matrix product applies each function, even to a tile that leaves only two registers") {
  sweep([](int lanes, int registers, Random& random) {
    const auto vectors = static_cast<int>(1 + random.below(3));
    int rows = 1;
    while (registers_for({1, vectors, rows + 1}, Kind::Contract, Multiplier({}, TargetFacts()), false) <=
           registers)
      ++rows;
    const int64_t m = 1 + random.below(3 * vectors * lanes);
    const int64_t n = random.chance(0.5) ? 2 * rows : 1 + random.below(2 * rows);
    const int64_t k = 1 + random.below(20);
    return Kernel{.loops = {{n, {0, k, m + random.below(3)}, rows},
                            {m, {1, 0, 1}, vectors * lanes, true},
                            {k, {m, 1, 0}}}};
  });
}

TEST_CASE("a matrix unit applies each function" * skip_without_matrix_unit()) {
  const int bytes = host_matrix_unit().value_or(MatrixShape()).vector_bytes;
  Random random(2);
  for (int index = 0; index < 64; ++index) {
    const bool is_single = index % 2 == 0 || host_profile().matrix_bytes(Target::Sme, DType::Float64) == 0;
    const int64_t side = 2 * bytes / (is_single ? 4 : 8);
    const int64_t m = 1 + random.below(2 * side);
    const int64_t n = 1 + random.below(2 * side);
    const Kernel kernel{.loops = {{n, {0, 1, m + random.below(3)}, side},
                                  {m, {1, 0, 1}, side, true},
                                  {1 + random.below(9), {m, n, 0}}},
                        .touches = {random.chance(0.5) ? Touch::Zero : Touch::Relu},
                        .function = kFunctions[index / 2 % kFunctions.size()],
                        .matrix_bytes = bytes};
    is_single ? require_right<float>(kernel, Target::Sme, random)
              : require_right<double>(kernel, Target::Sme, random);
  }
}

TEST_CASE("lane-wise products, dot products and reductions apply each function") {
  sweep([](int lanes, int /*registers*/, Random& random) {
    const int64_t m = 1 + random.below(5 * lanes);
    const int64_t k = 1 + random.below(9);
    const Kind kind = random.chance(0.5) ? Kind::Contract : Kind::Reduce;
    const int64_t b = kind == Kind::Contract ? 1 : 0;
    if (random.chance(0.5))
      return Kernel{.kind = kind, .loops = {{m, {1, b, 1}, 2 * lanes, true}, {k, {m, b * m, 0}}}};
    return Kernel{.kind = kind, .loops = {{k, {m, 0, 1}, 3}, {m, {1, b, 0}, 2 * lanes, true}}};
  });
}

TEST_CASE("copies, broadcasts, transpositions and touches apply each function, for all remainders") {
  sweep([](int /*lanes*/, int /*registers*/, Random& random) {
    const int64_t rows = 2 + random.below(35);
    const int64_t columns = 1 + random.below(70);
    const std::array<std::array<int64_t, 2>, 4> strides = {{{columns, 1}, {1, 0}, {1, rows}, {0, 0}}};
    const auto [down, across] = strides[random.below(4)];
    return Kernel{.kind = down == 0 ? Kind::Touch : Kind::Copy,
                  .loops = {{rows, {down, 0, columns + 1 + random.below(3)}}, {columns, {across, 0, 1}}}};
  });
}

TEST_CASE("a streaming copy applies each function") {
  sweep([](int /*lanes*/, int /*registers*/, Random& random) {
    return Kernel{.kind = Kind::Copy,
                  .loops = {{16 * (1 + random.below(40)), {1, 0, 1}}},
                  .stores = Stores::StreamedLines};
  });
}

TEST_CASE("every function can be generated for every target, on any host") {
  for (const Target target : kAllTargets) {
    Kernel kernel{.loops = {{13, {0, 9, 37}, 6},
                            {37, {1, 0, 1}, facts_of(target).vector_bytes / 2, true},
                            {9, {37, 1, 0}}}};
    const size_t plain_bytes = generate(kernel, target).code.size();
    for (const ElementFunction function : kFunctions) {
      kernel.function = function;
      CHECK(generate(kernel, target).code.size() > plain_bytes);
    }
  }
}

TEST_CASE("a kernel refuses a function of complex numbers, and an input that its sums cannot hold") {
  for (const Target target : kAllTargets) {
    Kernel kernel{.kind = Kind::Copy, .types = all_of_type(DType::Complex64), .loops = {{8, {1, 0, 1}}}};
    CHECK_NOTHROW(generate(kernel, target));
    kernel.function = Exp;
    CHECK_THROWS_AS(generate(kernel, target), std::logic_error);
    kernel.function.reset();
    kernel.types.stored[kA] = DType::Float64;
    CHECK_THROWS_AS(generate(kernel, target), std::logic_error);
  }
}

}  // namespace
}  // namespace mlc
