#include "calibration/probes.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "isa/executable_memory.h"
#include "kernel/kernel.h"
#include "kernel/kernel_code.h"
#include "runtime/roof.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc::cli {
namespace {

constexpr int kPassesOfProbe = 50'000;
constexpr int kInstructionsInPass = 32;

/// How often a second the instruction runs, in a loop of nothing else. The first pointer is to a few lines.
template <typename Emit>
double rate_of(Target target, const Emit& emit) {
  const TargetFacts& facts = facts_of(target);
  KernelCode loop(facts, isa::reals_of(4, facts.vector_bytes));
  loop.repeat(kPassesOfProbe, [&] {
    for (int index = 0; index < kInstructionsInPass; ++index) emit(loop, index);
  });
  const ExecutableMemory code(loop.finish());
  alignas(kCacheLineBytes) const std::array<std::byte, size_t{kInstructionsInPass} * kCacheLineBytes> lines{};
  const double seconds =
      least_seconds_of(1, [&](int) { code.function_at<void(const void*)>(0)(lines.data()); });
  return double{kPassesOfProbe} * kInstructionsInPass / seconds;
}

/// Each addition waits for the one before, which takes a cycle on every core.
double measure_clock(Target target) {
  return rate_of(target, [](KernelCode& loop, int /*index*/) {
    const isa::Register sum = loop.register_of(1);
    loop.emit({isa::Opcode::Add, {}, sum, {sum, loop.register_of(0)}});
  });
}

double measure_loaded_bytes_a_second(Target target) {
  const int bytes = facts_of(target).vector_bytes;
  return bytes * rate_of(target, [&](KernelCode& loop, int index) {
           loop.load({isa::Bank::Vector, index % 8}, {0, int64_t{index} * bytes}, bytes);
         });
}

/// Pipes come in whole chunks, so this takes out the noise.
double in_whole_chunks(double bytes) { return std::max(std::round(bytes / kChunkBytes), 1.0) * kChunkBytes; }

/// For one core that reads the first `bytes` of the memory over and over.
double seconds_for_a_byte(Target target, const Buffer& memory, int64_t bytes) {
  constexpr int64_t kWidth = 64;
  const Kernel sum{.kind = Kernel::Kind::Reduce,
                   .loops = {{.extent = kWidth, .strides = {1, 0, 1}, .tile = kWidth, .in_lanes = true},
                             {.extent = bytes / 4 / kWidth, .strides = {kWidth, 0, 0}}}};
  const ExecutableMemory code(generate(sum, target).code);
  std::array<float, kWidth> sums{};
  return least_seconds_of(1,
                          [&](int) {
                            code.function_at<KernelFunction>(0)(memory.data(), nullptr, sums.data(), nullptr);
                          }) /
         static_cast<double>(bytes);
}

/// Other cores and other programs take their part of L3. The model has data leave it between once and twice
/// the usable size, so this looks for the size at which half has.
double measure_usable_part_of_l3(Target target, const Caches& caches, double otherwise) {
  const int64_t largest = std::min<int64_t>(4 * caches.l3, 1 << 30);
  if (caches.l3 < 8 * caches.l2) return otherwise;
  const Buffer memory(largest);
  std::memset(memory.data(), 0, largest);
  const double near = seconds_for_a_byte(target, memory, 2 * caches.l2);
  const double far = seconds_for_a_byte(target, memory, largest);
  if (far < 1.2 * near) return otherwise;
  int64_t bytes = 3 * caches.l2;
  while (bytes < largest / 2 && seconds_for_a_byte(target, memory, bytes) < (near + far) / 2)
    bytes += bytes / 4;
  // The last step overshot by half of itself, on average.
  return std::min(static_cast<double>(bytes) / 1.12 / 1.5 / static_cast<double>(caches.l3), 1.0);
}

double measure_cores_to_fill_memory(Target target, const Caches& caches, int threads, double otherwise) {
  const auto groups = static_cast<double>(ceil_div(threads, caches.cores_per_l3));
  const double gain = measure_bandwidth_gbs(target, threads) / measure_bandwidth_gbs(target, 1) / groups;
  // Too few cores to fill it only show that it takes more.
  const bool is_filled = gain < 0.8 * threads / groups;
  return std::max(is_filled ? gain : std::max(gain, otherwise), 1.0);
}

}  // namespace

void measure_prices(Profile& profile, int threads) {
  const Target target = profile.implied_target();
  Prices& prices = profile.prices;
  prices.cycles_per_second = measure_clock(target);
  const double fma_bytes_a_second =
      measure_fma_peak_gflops(target, DType::Float32, 1) * 1e9 / 2 * sizeof(float);
  prices.fma_bytes = in_whole_chunks(fma_bytes_a_second / prices.cycles_per_second);
  prices.load_bytes = in_whole_chunks(measure_loaded_bytes_a_second(target) / prices.cycles_per_second);
  prices.usable_part_of_l3 = measure_usable_part_of_l3(target, profile.caches, prices.usable_part_of_l3);
  prices.cores_to_fill_memory =
      measure_cores_to_fill_memory(target, profile.caches, threads, prices.cores_to_fill_memory);
}

}  // namespace mlc::cli
