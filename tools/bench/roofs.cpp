#include "bench/roofs.h"

#include <algorithm>

#include "kernel/roof.h"

namespace mlc::cli {

std::optional<Roof> Roofs::roof_over(const Report& report) {
  if (!report.timing || report.timing->median <= 0) return std::nullopt;
  // Tensors that stay in L2 never meet the memory's limit. A copy has no other, and is measured against it.
  const bool in_cache = report.bytes <= static_cast<double>(host_caches().l2);
  const double memory = in_cache && report.flops > 0 ? 0 : memory_seconds(report);
  const double fma = report.flops > 0 ? fma_seconds(report) : 0;
  if (memory == 0 && fma == 0) return std::nullopt;
  return Roof{.share = std::max(memory, fma) / report.timing->median, .set_by_memory = memory > fma};
}

double Roofs::fma_seconds(const Report& report) {
  const DType real = real_bytes(report.dtype) == 4 ? DType::Float32 : DType::Float64;
  double& gflops = peak_gflops_[{report.target, real, report.threads}];
  if (gflops == 0) gflops = measure_fma_peak_gflops(report.target, real, report.threads);
  return report.flops / gflops / 1e9;
}

double Roofs::memory_seconds(const Report& report) {
  double& gbs = bandwidth_gbs_[{report.target, report.threads}];
  if (gbs == 0) gbs = measure_bandwidth_gbs(report.target, report.threads);
  return report.bytes / gbs / 1e9;
}

}  // namespace mlc::cli
