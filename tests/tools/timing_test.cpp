// On a pretended clock.

#include "job/timing.h"

#include <doctest/doctest.h>

#include <vector>

namespace mlc::cli {

TEST_CASE("short calls are timed in batches, so that reading the clock does not count") {
  const Timing timing =
      time_repeatedly([](int64_t calls) { return 40e-9 + 50e-9 * static_cast<double>(calls); }, 5);
  CHECK(timing.reps == 5);
  CHECK(timing.median * 1e9 == doctest::Approx(50).epsilon(0.005));
}

TEST_CASE("a long call is warmed up once and then run three times") {
  const std::vector<double> seconds = {9, 2, 1, 7};
  size_t runs = 0;
  const Timing timing = time_repeatedly([&](int64_t) { return seconds.at(runs++); }, std::nullopt);
  CHECK(timing.reps == 3);
  CHECK(timing.calls_per_rep == 1);
  CHECK(timing.median == 2);
  CHECK(timing.min == 1);
}

TEST_CASE("by default, repetitions fill about 0.3 s") {
  CHECK(time_repeatedly([](int64_t) { return 0.007; }, std::nullopt).reps == 43);
}

}  // namespace mlc::cli
