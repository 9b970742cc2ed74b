// The shares of all forks are numbered in one sequence of tickets, from 1. A fork is a range of tickets,
// dealt round the seats like cards. A thread takes a ticket by advancing the seat's `last_taken`: first at
// its own seat, then at those whose threads have not come. If all come, each writes only its own seat.
//
// Nobody waits for a helper that holds no ticket, so a helper may act on a fork that ended long ago. That
// does no harm: tickets only grow, so it finds all of that fork's taken. Once it holds a ticket the fork
// cannot end, and only then does it read what the work is.

#include "exec/share_board.h"

#include <algorithm>
#include <ctime>
#include <optional>
#include <thread>

#include "exec/cpu_state.h"

namespace mlc {
namespace {

using std::chrono::microseconds;

/// Returns whether the condition came true within the time.
template <typename Condition>
bool spin_until(const Condition& is_met, Duration most) {
  constexpr int kSpinsPerClockReading = 32;
  std::optional<Instant> deadline;
  while (true) {
    for (int spin = 0; spin < kSpinsPerClockReading; ++spin) {
      if (is_met()) return true;
      pause_in_spin();
    }
    const Instant now = Clock::now();
    if (!deadline) deadline = now + most;
    if (now >= *deadline) return false;
  }
}

/// Leaves the core to any thread that wants it. Naps are a small part of the time waited so far, so they add
/// little to it, and nobody has to pay for waking a sleeper.
template <typename Condition>
void yield_until(const Condition& is_met) {
  constexpr Duration kTimeBeforeNaps = microseconds(4000);
  constexpr Duration kLongestNap = microseconds(1000);
  for (const Instant start = Clock::now(); !is_met();) {
    const Duration waited = Clock::now() - start;
    if (waited < kTimeBeforeNaps) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min(waited / 64, kLongestNap));
    }
  }
}

/// A clock that stands while the thread runs. Where the system does not tell, it always stands.
Duration time_off_core([[maybe_unused]] pthread_t thread) {
#ifndef __APPLE__
  clockid_t clock{};
  timespec on_core{};
  if (pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &on_core) == 0) {
    return Clock::now().time_since_epoch() - std::chrono::seconds(on_core.tv_sec) -
           std::chrono::nanoseconds(on_core.tv_nsec);
  }
#endif
  return {};
}

/// Long enough for the shares of an even fork to end, and short beside a time slice.
constexpr Duration kSpinTime = microseconds(25);
/// By then a running thread has taken its own share. To look sooner would only disturb its cache line.
constexpr Duration kTimeBeforeTakingOver = microseconds(1);

}  // namespace

Duration ShareBoard::share(int shares, int threads, Callback<int> work) {
  const int64_t first = end_.load(std::memory_order_relaxed);
  const Fork fork{first, first + shares, threads};
  work_ = work;
  // Helpers read these in the opposite order. One that mixes two forks thus sees an empty range.
  first_.store(fork.first, std::memory_order_relaxed);
  threads_.store(fork.threads, std::memory_order_release);
  end_.store(fork.end, std::memory_order_release);
  run_shares_of(0, fork, seats_[0]);
  return await(fork);
}

void ShareBoard::help(int seat) {
  seats_[seat].thread = pthread_self();
  Fork fork{.end = 1};
  const auto has_news = [&] {
    const int64_t end = end_.load(std::memory_order_relaxed);
    return end == kClosed || (end != fork.end && seat < threads_.load(std::memory_order_relaxed));
  };
  while (true) {
    // Not sooner, or all helpers would read all seats at every fork.
    if (!spin_until(has_news, kSpinTime)) {
      if (seat < fork.threads) run_shares_of_others(seat, fork);
      yield_until(has_news);
    }
    fork.end = end_.load(std::memory_order_acquire);
    if (fork.end == kClosed) return;
    fork.threads = threads_.load(std::memory_order_acquire);
    fork.first = first_.load(std::memory_order_relaxed);
    if (seat < fork.threads) run_shares_of(seat, fork, seats_[seat]);
  }
}

int ShareBoard::threads_that_worked() const {
  const auto has_worked = [](const Seat& seat) { return seat.finished.load(std::memory_order_relaxed) > 0; };
  return 1 + static_cast<int>(std::ranges::count_if(seats_.subspan(1), has_worked));
}

void ShareBoard::run_shares_of(int seat, const Fork& fork, Seat& own) {
  std::atomic<int64_t>& last_taken = seats_[seat].last_taken;
  int64_t last = last_taken.load(std::memory_order_relaxed);
  while (true) {
    const int64_t ticket = last < fork.first ? fork.first + seat : last + fork.threads;
    if (ticket >= fork.end) return;
    if (!last_taken.compare_exchange_weak(last, ticket, std::memory_order_relaxed)) continue;
    last = ticket;
    own.is_working.store(true, std::memory_order_release);
    synchronize_instructions();
    work_(static_cast<int>(ticket - fork.first));
    own.is_working.store(false, std::memory_order_relaxed);
    own.finished.store(own.finished.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
}

void ShareBoard::run_shares_of_others(int own_seat, const Fork& fork) {
  for (int seat = own_seat + 1; seat < fork.threads; ++seat) run_shares_of(seat, fork, seats_[own_seat]);
  for (int seat = 0; seat < own_seat; ++seat) run_shares_of(seat, fork, seats_[own_seat]);
}

Duration ShareBoard::await(const Fork& fork) {
  const auto is_done = [&] {
    int64_t finished = 0;
    for (const Seat& seat : seats_) finished += seat.finished.load(std::memory_order_acquire);
    return finished == fork.end - 1;
  };
  if (spin_until(is_done, kTimeBeforeTakingOver)) return {};
  run_shares_of_others(0, fork);
  if (spin_until(is_done, kSpinTime)) return {};

  // A share may simply be long. Only its thread's own clock tells that from a thread without a core.
  Duration stalled{};
  for (const Seat& seat : seats_) {
    const auto is_idle = [&] { return !seat.is_working.load(std::memory_order_acquire); };
    if (is_idle()) continue;
    const Duration before = time_off_core(seat.thread);
    yield_until(is_idle);
    stalled += time_off_core(seat.thread) - before;
  }
  yield_until(is_done);
  return stalled;
}

}  // namespace mlc
