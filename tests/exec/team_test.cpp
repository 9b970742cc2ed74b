#include "exec/team.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "exec/cpu_state.h"
#include "exec/share_board.h"

namespace mlc {
namespace {

#ifdef MLC_THREAD_SANITIZER
constexpr bool kHasThreadSanitizer = true;
#else
constexpr bool kHasThreadSanitizer = false;
#endif

bool is_sure_of_a_helper() {
  const bool is_sure = reserve_region(2) > 1 && std::getenv("OMP_DYNAMIC") == nullptr;
  if (!is_sure) MESSAGE("skipped: this needs OpenMP, and that it gives a second thread");
  return is_sure;
}

/// Forks of changing sizes, in which each share reads what all shares of the fork before it wrote.
template <typename Fork>
bool forks_are_barriers(int forks, const Fork& fork) {
  std::vector<int> before;
  for (int round = 0; round < forks; ++round) {
    const int shares = round * 7 % 12;
    std::vector<int> runs(shares);
    fork(shares,
         [&](int share) { runs[share] += std::ranges::count(before, 1) == std::ssize(before) ? 1 : 2; });
    if (std::ranges::count(runs, 1) != shares) return false;
    before = runs;
  }
  return true;
}

bool team_works(int threads, int forks) {
  bool works = false;
  Team::run(threads, [&](Team& team) {
    works = forks_are_barriers(forks, [&](int shares, const auto& work) { team.fork(shares, work); });
  });
  return works;
}

/// On a new thread, which has no reason yet to fall back to fewer threads.
template <typename Test>
void as_new_caller(const Test& test) {
  std::thread(test).join();
}

/// A fork of two shares that wait for each other, and so run on two threads.
template <typename Work>
void on_both_threads(const Work& work) {
  std::atomic<int> started = 0;
  for_each_share(2, [&](int share) {
    for (++started; started < 2;) std::this_thread::yield();
    work(share);
  });
}

TEST_CASE("each share runs once and each fork is a barrier, with more shares than threads or fewer") {
  for (const int threads : {1, 2, 3, 8, 64}) {
    CAPTURE(threads);
    as_new_caller([&] { CHECK(team_works(threads, 500)); });
  }
  CHECK(forks_are_barriers(50, [](int shares, const auto& work) { for_each_share(shares, work); }));
}

TEST_CASE("forks end without the helpers that never come, and while the seats in use change") {
  std::vector<ShareBoard::Seat> seats(6);
  ShareBoard board(seats);
  std::vector<std::thread> helpers;
  for (const int seat : {2, 3, 5}) helpers.emplace_back([&board, seat] { board.help(seat); });
  int round = 0;
  CHECK(forks_are_barriers(20'000, [&](int shares, const auto& work) {
    board.share(shares, 1 + round++ / 3 % 6, Callback<int>(work));
    if (round % 16 == 0) std::this_thread::yield();
  }));
  board.close();
  for (std::thread& helper : helpers) helper.join();
  CHECK(board.threads_that_worked() <= 4);
}

TEST_CASE("the leader is the calling thread, and what it throws reaches the caller") {
  const std::thread::id caller = std::this_thread::get_id();
  const auto lead = [&](Team& /*team*/) {
    if (std::this_thread::get_id() == caller) throw std::runtime_error("from the leader");
  };
  CHECK_THROWS_WITH(Team::run(3, lead), "from the leader");
}

TEST_CASE("many callers run teams at once, also inside a parallel region") {
  std::atomic<int> right = 0;
  const auto call = [&](int /*share*/) { right += team_works(3, 100) ? 1 : 0; };
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 4; ++caller) callers.emplace_back([&] { for_each_share(3, call); });
  for (std::thread& caller : callers) caller.join();
  CHECK(right == 12);
}

TEST_CASE("the threads used are those that worked") {
  if (!is_sure_of_a_helper()) return;
  as_new_caller([] {
    on_both_threads([](int /*share*/) {});
    CHECK(take_threads_used() == 2);
    Team::run(4, [](Team& team) { team.fork(1, [](int /*share*/) {}); });
    CHECK(take_threads_used() == 1);
  });
}

TEST_CASE("a helper computes in the caller's floating-point mode") {
  if (!is_sure_of_a_helper()) return;
#ifdef __x86_64__
  constexpr FloatMode kFlushToZero = 0x8040;
#else
  constexpr FloatMode kFlushToZero = 1 << 24;
#endif
  as_new_caller([] {
    // A thread inherits the mode of the one that starts it, so the helper must exist already.
    reserve_region(2);
    const FloatMode usual = float_mode();
    for (const bool flushes : {true, false}) {
      set_float_mode(flushes ? usual | kFlushToZero : usual);
      std::vector<float> halves(2, 0x1p-126F);
      on_both_threads([&](int share) { halves[share] /= 2; });
      set_float_mode(usual);
      CHECK(halves == std::vector<float>(2, flushes ? 0 : 0x1p-127F));
    }
  });
}

TEST_CASE("the child of a fork() runs teams after its parent has") {
  as_new_caller([] {
    CHECK(team_works(3, 20));
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // Turns a hang into a failure.
      _exit(team_works(3, 20) && team_works(5, 20) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(team_works(4, 20));
  });
}

TEST_CASE("the child of a fork() has threads of its own if the parent's were dismissed") {
  if (kHasThreadSanitizer) {
    MESSAGE("skipped: ThreadSanitizer cannot start threads in the child of a process that had several");
    return;
  }
  as_new_caller([] {
    if (!is_sure_of_a_helper()) return;
    CHECK(team_works(3, 20));
    dismiss_kept_threads();
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(team_works(3, 20) && reserve_region(3) == 3 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(team_works(4, 20));
  });
}

}  // namespace
}  // namespace mlc
