#pragma once

#include "exec/clock.h"

namespace mlc {

/// Decides how many threads a caller uses, from how long it had to wait for threads that were not running.
/// It reads no clock.
///
/// Late time runs up a debt, and time well spent pays it off. A debt that grows too large halves the threads
/// for a pause, after which they come back by doubling. If the lateness returns too, the next pause is
/// longer.
class Fallback {
 public:
  /// A part of a run.
  struct Stretch {
    int threads = 1;
    Instant start;
    Instant end;
    Duration late{};
  };

  /// Lateness that is forgiven, since to wake a thread on an idle core may take as long.
  static constexpr Duration kGrace = std::chrono::microseconds(200);
  static constexpr Duration kLongestPause = std::chrono::seconds(2);

  int allowed_threads(int wanted, Instant now) const;
  void record(const Stretch& stretch);

 private:
  Duration debt_{};
  Duration pause_{};
  Instant pause_end_;
  int limit_ = 0;  ///< The threads during the pause; 0 before the first.
};

}  // namespace mlc
