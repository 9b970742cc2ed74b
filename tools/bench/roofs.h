#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "bench/row.h"
#include "isa/host.h"

namespace mlc::cli {

/// The size at which the bandwidth is measured for a copy that reads and writes `bytes`: a power of two, and
/// no larger, so that it lies in the same cache or a faster one. Empty if the copy fits no cache.
std::optional<int64_t> cache_probe_bytes(double bytes, int threads, const Caches& caches);

/// Measures each limit of this machine once, when a job first needs it.
class Roofs {
 public:
  /// Empty for a job that was not run, or has no work.
  std::optional<Roof> roof_over(const Report& report);

 private:
  double fma_seconds(const Report& report);
  double memory_seconds(const Report& report);
  double copy_seconds(const Report& report);

  std::map<std::tuple<Target, DType, int>, double> peak_gflops_;
  std::map<std::tuple<Target, int>, double> bandwidth_gbs_;
  std::map<std::tuple<Target, int, int64_t>, double> cache_bandwidth_gbs_;
};

}  // namespace mlc::cli
