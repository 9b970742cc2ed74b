#include "support/threads.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace mlc {

int default_thread_count() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

void run_shares(int shares, void (*run)(const void* context, int share), const void* context) {
  // A loop, not one share a thread: inside the caller's own parallel region the team may be smaller.
#ifdef _OPENMP
#pragma omp parallel for num_threads(shares) schedule(static, 1)
#endif
  for (int share = 0; share < shares; ++share) run(context, share);
}

}  // namespace mlc
