#pragma once

#include "exec/callback.h"
#include "exec/thread_supply.h"

namespace mlc {

/// The threads of one run: the caller, who leads, and helpers that take shares of the work at its forks.
/// Nothing here allocates. Many threads may run teams at once, also inside an OpenMP region of their own.
class Team {
 public:
  /// Calls `lead(team)` on this thread, with up to `threads - 1` others ready to help at its forks. They
  /// compute in this thread's floating-point mode.
  template <typename Lead>
  static void run(int threads, const Lead& lead) {
    Team team(threads);
    if (threads <= 1 || !team.try_lead_in_region(Callback<Team&>(lead))) lead(team);
  }

  /// Calls `work(share)` once for each share in [0, shares), and returns when all are done: a barrier.
  /// Thread i prefers share i, but any thread may run any share, so a share must never wait for another to
  /// start. Only the leader forks, forks do not nest, and `work` must not throw.
  template <typename Work>
  void fork(int shares, const Work& work) {
    if (shares > 1 && threads_ > 1 && try_share(shares, Callback<int>(work))) return;
    for (int share = 0; share < shares; ++share) work(share);
  }

 private:
  class Region;

  explicit Team(int threads) : threads_(threads) {}

  /// These do nothing and return false if no helper is to be had.
  bool try_lead_in_region(Callback<Team&> lead);
  bool try_share(int shares, Callback<int> work);

  int threads_;
  Region* region_ = nullptr;
};

/// A run with one fork.
template <typename Work>
void for_each_share(int shares, const Work& work) {
  Team::run(shares, [&](Team& team) { team.fork(shares, work); });
}

/// The most threads that worked in any run that this thread has led since it last asked; at least 1.
int take_threads_used();

}  // namespace mlc
