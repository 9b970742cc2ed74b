#pragma once

namespace mlc {

/// The cores available to this process, honouring OMP_NUM_THREADS; 1 in a build without OpenMP.
int default_thread_count();

/// `wanted`, or fewer if a limit on processes keeps the rest from starting. It counts the calling thread.
int obtainable_threads(int wanted);

void run_shares(int shares, void (*run)(const void* context, int share), const void* context);

/// The threads of one run.
class Team {
 public:
  /// Calls `lead(team)` on this thread, with up to `threads - 1` others ready to help at its forks.
  template <typename Lead>
  static void run(int /*threads*/, const Lead& lead) {
    Team team;
    lead(team);
  }

  /// Calls `work(share)` once for each share in [0, shares), and returns when all are done: a barrier.
  template <typename Work>
  void fork(int shares, const Work& work) {
    run_shares(
        shares, [](const void* context, int share) { (*static_cast<const Work*>(context))(share); }, &work);
  }
};

/// Calls `work(share)` once for each share in [0, shares), in parallel where threads can be had.
/// `work` must not throw.
template <typename Work>
void for_each_share(int shares, const Work& work) {
  if (shares == 1) return work(0);
  run_shares(
      shares, [](const void* context, int share) { (*static_cast<const Work*>(context))(share); }, &work);
}

}  // namespace mlc
