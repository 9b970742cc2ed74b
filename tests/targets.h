#pragma once

#include <vector>

#include "isa/host.h"

namespace mlc {

inline std::vector<Target> runnable_targets() {
  std::vector<Target> targets;
  for (const Target target : kAllTargets) {
    if (host_can_run(target)) targets.push_back(target);
  }
  return targets;
}

/// Sweeps take one case in this many under emulation and sanitizers.
#ifdef MLC_TESTS_RUN_SLOWLY
constexpr int kSampling = 7;
#else
constexpr int kSampling = 1;
#endif

}  // namespace mlc
