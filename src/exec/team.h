#pragma once

#include <cstdint>

#include "exec/callback.h"
#include "exec/thread_supply.h"

namespace mlc {

/// Work is long if it takes many of the system's time slices, so that waiting one for a thread hardly shows.
/// It gets all threads even while short work has fallen back to fewer, since it could not take them back
/// later.
enum class Length : uint8_t { Short, Long };

constexpr Length length_of(double seconds) { return seconds > 0.03 ? Length::Long : Length::Short; }

/// The threads of one run: the caller, who leads, and helpers that take shares of the work at its forks.
/// Nothing here allocates. Many threads may run teams at once, also inside an OpenMP region of their own.
class Team {
 public:
  /// Calls `lead(team)` on this thread, with up to `threads - 1` others ready to help at its forks. They
  /// compute in this thread's floating-point mode. `longest` is the length of its longest fork.
  template <typename Lead>
  static void run(int threads, const Lead& lead, Length longest = Length::Short) {
    Team team(threads);
    if (threads <= 1 || !team.try_lead_in_region(Callback<Team&>(lead), longest)) lead(team);
  }

  /// Calls `work(share)` once for each share in [0, shares), and returns when all are done: a barrier.
  /// Thread i prefers share i, but any thread may run any share, so a share must never wait for another to
  /// start. Only the leader forks, forks do not nest, and `work` must not throw.
  template <typename Work>
  void fork(int shares, const Work& work, Length length = Length::Short) {
    if (shares > 1 && threads_ > 1 && try_share(shares, Callback<int>(work), length)) return;
    for (int share = 0; share < shares; ++share) work(share);
  }

 private:
  class Region;

  explicit Team(int threads) : threads_(threads) {}

  /// These do nothing and return false if no helper is to be had.
  bool try_lead_in_region(Callback<Team&> lead, Length longest);
  bool try_share(int shares, Callback<int> work, Length length);

  int threads_;
  Region* region_ = nullptr;
};

/// A run with one long fork.
template <typename Work>
void for_each_share(int shares, const Work& work) {
  Team::run(shares, [&](Team& team) { team.fork(shares, work, Length::Long); }, Length::Long);
}

/// The most threads that worked in any run that this thread has led since it last asked; at least 1.
int take_threads_used();

}  // namespace mlc
