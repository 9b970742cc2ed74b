#include "job/timing.h"

#include <algorithm>
#include <vector>

namespace mlc::cli {
namespace {

/// Reading the clock takes some 30 ns, which is then about a thousandth.
constexpr double kShortestBatchSeconds = 20e-6;
constexpr double kDefaultSeconds = 0.3;
constexpr int64_t kFewestReps = 3;

/// A first call is slow for reasons of its own, so only one that is far too long rules batches out.
int64_t warm_up_and_choose_batch(const TimeCalls& time_calls) {
  constexpr double kSurelyLongSeconds = 10e-3;
  constexpr int64_t kLargestBatch = 1 << 16;
  if (time_calls(1) > kSurelyLongSeconds) return 1;
  // The faster of two tries, lest one interruption leave the batch too small.
  const auto best_seconds = [&](int64_t calls) { return std::min(time_calls(calls), time_calls(calls)); };
  int64_t calls = 1;
  while (calls < kLargestBatch && best_seconds(calls) < kShortestBatchSeconds) calls *= 2;
  return calls;
}

}  // namespace

Timing time_once(const TimeCalls& time_calls) {
  const double seconds = time_calls(1);
  return {.median = seconds, .min = seconds};
}

Timing time_repeatedly(const TimeCalls& time_calls, std::optional<int64_t> reps) {
  const int64_t batch = warm_up_and_choose_batch(time_calls);
  std::vector<double> samples;
  double spent = 0;
  while (std::ssize(samples) < reps.value_or(kFewestReps) || (!reps && spent < kDefaultSeconds)) {
    const double seconds = time_calls(batch);
    samples.push_back(seconds / static_cast<double>(batch));
    spent += seconds;
  }
  std::ranges::sort(samples);
  return {.median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2,
          .min = samples.front(),
          .reps = std::ssize(samples),
          .calls_per_rep = batch};
}

}  // namespace mlc::cli
