#pragma once

#include <string>
#include <vector>

#include "isa/host.h"
#include "machine/profile.h"

namespace mlc::cli {

/// Whether this build has loop nests and STUR, which need isl.
#ifdef MLC_WITHOUT_LOOPS
inline constexpr bool kHasLoops = false;
#else
inline constexpr bool kHasLoops = true;
#endif

/// What `mlc info` tells. Speeds are those of all the threads together.
struct HostInfo {
  struct Peak {
    Target target = Target::Neon;
    double float32_gflops = 0;
    double float64_gflops = 0;
  };

  std::string cpu;
  std::string machine;  ///< The nearest built-in profile.
  Caches caches;
  Target native = Target::Neon;
  int threads = 1;
  std::vector<Peak> peaks;  ///< One for each target that this CPU runs.
  double bandwidth_gbs = 0;
};

}  // namespace mlc::cli
