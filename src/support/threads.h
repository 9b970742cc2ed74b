#pragma once

namespace mlc {

/// The cores available to this process, honouring OMP_NUM_THREADS; 1 in a build without OpenMP.
int default_thread_count();

/// `wanted`, or fewer if a limit on processes keeps the rest from starting. It counts the calling thread.
int obtainable_threads(int wanted);

void run_shares(int shares, void (*run)(const void* context, int share), const void* context);

/// Calls `work(share)` once for each share in [0, shares), in parallel where threads can be had.
/// `work` must not throw.
template <typename Work>
void for_each_share(int shares, const Work& work) {
  if (shares == 1) return work(0);
  run_shares(
      shares, [](const void* context, int share) { (*static_cast<const Work*>(context))(share); }, &work);
}

}  // namespace mlc
