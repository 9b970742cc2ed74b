#include "exec/fallback.h"

#include <doctest/doctest.h>

namespace mlc {
namespace {

using namespace std::chrono_literals;

/// A caller on a machine that is only imagined, where a run takes 500 us and whatever it is late.
struct ImaginedCaller {
  static constexpr int kWanted = 16;

  Fallback fallback;
  Instant now;
  Duration lost{};

  int threads() const { return fallback.allowed_threads(kWanted, now); }

  void run(Duration late, Duration work = 500us) {
    fallback.record({.threads = threads(), .start = now, .end = now + work + late, .late = late});
    now += work + late;
    lost += late;
  }

  /// Runs are late if they have more threads than there are free cores.
  void run_for(Duration time, int free_cores, Duration late = 8ms) {
    for (const Instant end = now + time; now < end;) run(threads() > free_cores ? late : 0ms);
  }
};

TEST_CASE_FIXTURE(ImaginedCaller, "a hiccup of any length costs no threads, nor does one now and then") {
  for (const Duration hiccup : {Duration(3ms), Duration(40ms), Duration(10s)}) {
    run(hiccup);
    CHECK(threads() == kWanted);
    run_for(10ms, kWanted);
  }
}

TEST_CASE_FIXTURE(ImaginedCaller,
                  "slow wake-ups cost no threads, nor does lateness that is small beside the work") {
  for (int call = 0; call < 1000; ++call) {
    run(150us, 10us);
    REQUIRE(threads() == kWanted);
  }
  for (int call = 0; call < 1000; ++call) {
    run(20ms, 100ms);
    REQUIRE(threads() == kWanted);
  }
}

TEST_CASE_FIXTURE(ImaginedCaller, "two late runs halve the threads, and so does each further one") {
  run(8ms);
  for (const int expected : {8, 4, 2, 1, 1}) {
    run(8ms);
    CHECK(threads() == expected);
  }
}

TEST_CASE("under a lasting load little time is lost, and the threads return after it") {
  for (const int free_cores : {1, 2, 11}) {
    for (const Duration late : {1ms, 8ms, 60ms}) {
      INFO(free_cores, " free cores, late by ", late.count());
      ImaginedCaller caller;
      caller.run_for(10s, free_cores, late);
      CHECK(caller.lost < 1500ms);
      caller.run_for(Fallback::kLongestPause + 100ms, ImaginedCaller::kWanted);
      CHECK(caller.threads() == ImaginedCaller::kWanted);
    }
  }
}

TEST_CASE_FIXTURE(ImaginedCaller, "a load of long ago does not lengthen the pause after a short one") {
  run_for(10s, 1);
  run_for(5s, kWanted);
  run(8ms);
  run(8ms);
  CHECK(threads() < kWanted);
  run_for(100ms, kWanted);
  CHECK(threads() == kWanted);
}

}  // namespace
}  // namespace mlc
