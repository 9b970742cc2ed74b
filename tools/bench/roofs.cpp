#include "bench/roofs.h"

#include <algorithm>
#include <bit>

#include "runtime/roof.h"

namespace mlc::cli {

std::optional<int64_t> cache_probe_bytes(double bytes, int threads, const Caches& caches) {
  // All smaller copies run from L1 at one rate.
  constexpr uint64_t kLeastBytes = 8192;
  if (bytes > static_cast<double>(caches.l2 * threads + caches.l3)) return std::nullopt;
  return std::bit_floor(std::max(static_cast<uint64_t>(bytes), kLeastBytes));
}

std::optional<Roof> Roofs::roof_over(const Report& report) {
  if (!report.timing || report.timing->median <= 0) return std::nullopt;
  double memory = 0;  // Arithmetic on tensors that stay in L2 never meets the memory's limit.
  if (report.flops == 0) {
    memory = copy_seconds(report);
  } else if (report.bytes > static_cast<double>(host_profile().caches.l2)) {
    memory = memory_seconds(report);
  }
  const double fma = report.flops > 0 ? fma_seconds(report) : 0;
  if (memory == 0 && fma == 0) return std::nullopt;
  return Roof{.share = std::max(memory, fma) / report.timing->median, .set_by_memory = memory > fma};
}

double Roofs::fma_seconds(const Report& report) {
  const DType real = facts_of(sum_type_of(report.dtype)).part;
  double& gflops = peak_gflops_[{report.target, real, report.threads}];
  if (gflops == 0) gflops = measure_fma_peak_gflops(report.target, real, report.threads);
  return report.flops / gflops / 1e9;
}

double Roofs::memory_seconds(const Report& report) {
  double& gbs = bandwidth_gbs_[{report.target, report.threads}];
  if (gbs == 0) gbs = measure_bandwidth_gbs(report.target, report.threads);
  return report.bytes / gbs / 1e9;
}

double Roofs::copy_seconds(const Report& report) {
  const std::optional<int64_t> probe = cache_probe_bytes(report.bytes, report.threads, host_profile().caches);
  if (!probe) return memory_seconds(report);
  double& gbs = cache_bandwidth_gbs_[{report.target, report.threads, *probe}];
  if (gbs == 0) {
    gbs = measure_cache_bandwidth_gbs(report.target, report.threads, *probe);
    // A small copy runs on one thread, which on a busy machine outruns several that wait for one another.
    if (report.threads > 1) gbs = std::max(gbs, measure_cache_bandwidth_gbs(report.target, 1, *probe));
  }
  // Where other cores fill a shared cache, streaming past it is faster.
  return std::min(report.bytes / gbs / 1e9, memory_seconds(report));
}

}  // namespace mlc::cli
