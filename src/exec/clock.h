#pragma once

#include <chrono>

namespace mlc {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

inline double seconds_since(Instant start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace mlc
