// A run is one OpenMP region. OpenMP only lends the threads: its barriers wait for every thread, and spin
// while they do, so a thread that has lost its core would cost a time slice at each fork. The forks go
// through a ShareBoard instead, where whoever is running takes the work.
//
// Three waits remain in which a missing thread holds up the leader: the region's opening, its closing, and a
// share whose thread loses its core halfway. The leader times these, and its Fallback decides how many
// threads to use next. With one, no region opens.

#include "exec/team.h"

#include <alloca.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include "exec/cpu_state.h"
#include "exec/fallback.h"
#include "exec/share_board.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace mlc {
namespace {

thread_local int most_threads_used = 1;

}  // namespace

int take_threads_used() { return std::exchange(most_threads_used, 1); }

#ifdef _OPENMP
namespace {

thread_local Fallback own_fallback;
thread_local int last_region_size = 1;

}  // namespace

/// The leader's side of an open region.
class Team::Region {
 public:
  Region(ShareBoard& board, int threads, Instant start)
      : board_(board),
        threads_(threads),
        active_(own_fallback.allowed_threads(threads, start)),
        recorded_until_(start) {}

  bool try_share(int shares, Callback<int> work, Length length) {
    if (active_ < threads_) active_ = own_fallback.allowed_threads(threads_, Clock::now());
    if (length == Length::Long) active_ = threads_;
    if (active_ == 1) return false;
    const Duration stalled = board_.share(shares, active_, work);
    if (stalled > Fallback::kGrace) record(Clock::now(), stalled);
    return true;
  }

  void record(Instant now, Duration late) {
    own_fallback.record({.threads = active_, .start = recorded_until_, .end = now, .late = late});
    recorded_until_ = now;
    active_ = own_fallback.allowed_threads(threads_, now);
  }

  /// OpenMP may give fewer threads than it was asked for.
  void limit_to(int threads) {
    threads_ = std::min(threads_, threads);
    active_ = std::min(active_, threads);
  }

 private:
  ShareBoard& board_;
  int threads_;
  int active_;
  Instant recorded_until_;
};

bool Team::try_lead_in_region(Callback<Team&> lead, Length longest) {
  const Instant start = Clock::now();
  const int threads = longest == Length::Long ? threads_ : own_fallback.allowed_threads(threads_, start);
  const int size = threads > 1 ? reserve_region(threads) : 1;
  if (size == 1) return false;

  using Seat = ShareBoard::Seat;
  size_t seat_bytes = (size + 1) * sizeof(Seat);
  void* memory = alloca(seat_bytes);
  auto* seats = static_cast<Seat*>(std::align(alignof(Seat), size * sizeof(Seat), memory, seat_bytes));
  std::uninitialized_default_construct_n(seats, size);
  ShareBoard board({seats, seats + size});
  Region region(board, threads, start);
  const FloatMode leader_mode = float_mode();
  // To start threads takes a while on the quietest machine.
  const bool starts_threads = size > std::exchange(last_region_size, size);
  Instant opened;
  Instant led;
  std::exception_ptr failure;

#pragma omp parallel num_threads(size) firstprivate(leader_mode)
  if (const int thread = omp_get_thread_num(); thread > 0) {
    const FloatMode own_mode = float_mode();
    set_float_mode(leader_mode);
    board.help(thread);
    set_float_mode(own_mode);
  } else {
    opened = Clock::now();
    region.limit_to(omp_get_num_threads());
    region_ = &region;
    try {
      lead(*this);
    } catch (...) {
      failure = std::current_exception();
    }
    region_ = nullptr;
    board.close();
    led = Clock::now();
  }

  const Instant closed = Clock::now();
  region.record(closed, closed - led + (starts_threads ? Duration() : opened - start));
  most_threads_used = std::max(most_threads_used, board.threads_that_worked());
  if (failure) std::rethrow_exception(failure);
  return true;
}

bool Team::try_share(int shares, Callback<int> work, Length length) {
  if (region_ != nullptr) return region_->try_share(shares, work, length);
  // A run that began alone need not stay so.
  const auto lead = [&](Team& team) { team.fork(shares, work, length); };
  return try_lead_in_region(Callback<Team&>(lead), length);
}

#else

bool Team::try_lead_in_region(Callback<Team&> /*lead*/, Length /*longest*/) { return false; }

bool Team::try_share(int /*shares*/, Callback<int> /*work*/, Length /*length*/) { return false; }

#endif

}  // namespace mlc
