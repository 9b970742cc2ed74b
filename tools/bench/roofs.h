#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "bench/row.h"

namespace mlc::cli {

/// Measures each limit of this machine once, when a job first needs it.
class Roofs {
 public:
  /// Empty for a job that was not run, or has no work.
  std::optional<Roof> roof_over(const Report& report);

 private:
  double fma_seconds(const Report& report);
  double memory_seconds(const Report& report);

  std::map<std::tuple<Target, DType, int>, double> peak_gflops_;
  std::map<std::tuple<Target, int>, double> bandwidth_gbs_;
};

}  // namespace mlc::cli
