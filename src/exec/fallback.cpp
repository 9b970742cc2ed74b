#include "exec/fallback.h"

#include <algorithm>
#include <cstdint>

namespace mlc {
namespace {

using std::chrono::milliseconds;

/// One stretch adds at most about a time slice, which is less than the limit: no single hiccup reaches it.
constexpr Duration kMostDebtOfStretch = milliseconds(4);
constexpr Duration kDebtLimit = milliseconds(6);
/// So that one more late stretch is enough.
constexpr Duration kDebtAfterFallingBack = milliseconds(4);
/// Keeps what failed tries cost to a small part of the time.
constexpr int kPausePerLateness = 8;
constexpr Duration kTimeToDouble = milliseconds(16);

}  // namespace

int Fallback::allowed_threads(int wanted, Instant now) const {
  if (limit_ == 0) return wanted;
  const int64_t doublings = now < pause_end_ ? 0 : 1 + (now - pause_end_) / kTimeToDouble;
  return static_cast<int>(std::min<int64_t>(wanted, int64_t{limit_} << std::min<int64_t>(doublings, 31)));
}

void Fallback::record(const Stretch& stretch) {
  if (stretch.threads == 1) return;
  const Duration late = std::max(stretch.late - kGrace, Duration());
  const Duration well_spent = stretch.end - stretch.start - late;
  // The debt grows while over a third of the time is lost.
  const Duration change = std::min(late - well_spent / 2, kMostDebtOfStretch);
  // That fewer threads are on time does not show that more would be.
  if (change < Duration() && stretch.end < pause_end_) {
    debt_ = std::max(debt_ + change, kDebtAfterFallingBack);
    return;
  }
  debt_ = std::max(debt_ + change, Duration());
  pause_ = std::max(pause_ - well_spent, Duration());
  if (debt_ < kDebtLimit) return;

  limit_ = stretch.threads / 2;
  pause_ =
      std::min(std::max(2 * pause_, kPausePerLateness * std::max(late, kMostDebtOfStretch)), kLongestPause);
  pause_end_ = stretch.end + pause_;
  debt_ = kDebtAfterFallingBack;
}

}  // namespace mlc
