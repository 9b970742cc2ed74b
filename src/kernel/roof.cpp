#include "kernel/roof.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "isa/host.h"
#include "kernel/kernel_set.h"
#include "support/buffer.h"
#include "support/threads.h"

namespace mlc {
namespace {

/// The shortest of many runs, since disturbances only ever add time.
template <typename Work>
double best_seconds(int threads, const Work& work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(150);
  Clock::duration best = Clock::duration::max();
  for (int run = 0; run < 2 || Clock::now() < deadline; ++run) {
    const Clock::time_point start = Clock::now();
    for_each_share(threads, work);
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double>(best).count();
}

}  // namespace

double measure_fma_peak_gflops(Target target, DType dtype, int threads) {
  constexpr int kPasses = 200'000;
  const TargetFacts& facts = facts_of(target);
  const int sums = facts.vector_registers - 1;
  const auto as = make_assembler(target, {facts.vector_bytes, real_bytes(dtype)});
  for (int vec = 0; vec <= sums; ++vec) as->zero({vec});
  as->repeat(kPasses, [&] {
    for (int sum = 0; sum < sums; ++sum) as->multiply_add({sum}, {sums}, {sums});
  });
  const ExecutableMemory code(as->finish());

  const double seconds = best_seconds(threads, [&](int) { code.function_at<void()>(0)(); });
  return 2.0 * kPasses * sums * facts.vector_bytes / real_bytes(dtype) * threads / seconds * 1e-9;
}

double measure_bandwidth_gbs(Target target, int threads) {
  constexpr int64_t kMebibyte = int64_t{1} << 20;
  const int64_t total = std::clamp(4 * host_caches().l3, 128 * kMebibyte, 512 * kMebibyte);
  const int64_t share_bytes = total / threads / kCacheLineBytes * kCacheLineBytes;
  const Buffer source(total);
  const Buffer destination(total);
  for_each_share(threads,
                 [&](int share) { std::memset(source.data() + share * share_bytes, 0, share_bytes); });

  KernelSet kernels(target);
  const KernelRef copy = kernels.add({.kind = Kernel::Kind::Copy,
                                      .dtype = DType::Float32,
                                      .loops = {{.extent = share_bytes / 4, .strides = {1, 0, 1}}},
                                      .streams = true});
  kernels.seal();
  const double seconds = best_seconds(threads, [&](int share) {
    const int64_t offset = share * share_bytes;
    kernels.function(copy)(source.data() + offset, nullptr, destination.data() + offset, nullptr);
  });
  return 2.0 * static_cast<double>(share_bytes) * threads / seconds * 1e-9;
}

}  // namespace mlc
