// OpenMP ends the process when it cannot start a thread. So before a caller first asks it for a larger team,
// we start threads of our own, and count how many the system grants.
//
// OpenMP keeps a team's threads for the next fork, but ends those that a smaller team leaves idle, and may
// start new ones before these are gone. Teams may therefore vary only where there is room for twice the
// threads. Otherwise the team keeps one size, and OpenMP starts no thread after the first fork.

#include "exec/team.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <mutex>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace mlc {

#ifdef _OPENMP
namespace {

/// The threads that OpenMP keeps for one calling thread, which is among them.
struct KeptThreads {
  int size = 1;
  int most_shares = 1;
  bool has_fixed_size = false;
};
thread_local KeptThreads own_team;

/// So that no two callers count on the same room.
std::mutex team_growth;

/// A thread that only takes up a place, until its gate opens.
struct Placeholder {
  std::mutex* gate = nullptr;
  pthread_t handle{};
  long kernel_id = 0;

  static void* wait_at_gate(void* address) {
    auto& self = *static_cast<Placeholder*>(address);
#ifdef __linux__
    self.kernel_id = syscall(SYS_gettid);
#endif
    const std::scoped_lock passed(*self.gate);
    return nullptr;
  }

  bool start(bool has_full_stack) {
    constexpr size_t kSmallStackBytes = 256 << 10;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!has_full_stack) pthread_attr_setstacksize(&attributes, kSmallStackBytes);
    const bool has_started = pthread_create(&handle, &attributes, wait_at_gate, this) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
  }

  void await_end() const {
    pthread_join(handle, nullptr);
#ifdef __linux__
    // A joined thread counts against the limits for a moment longer, until signal 0 no longer finds it.
    while (syscall(SYS_tgkill, getpid(), kernel_id, 0) == 0) sched_yield();
#endif
  }
};

/// The placeholders lie on the stack, since the execution of a plan allocates nothing. The innermost call
/// opens the gate.
int count_behind(std::mutex& closed_gate, int wanted, int with_full_stacks) {
  Placeholder thread{&closed_gate};
  if (wanted <= 0 || !thread.start(with_full_stacks > 0)) {
    closed_gate.unlock();
    return 0;
  }
  const int others = count_behind(closed_gate, wanted - 1, with_full_stacks - 1);
  thread.await_end();
  return 1 + others;
}

/// How many of `wanted` more threads can exist at once, of which the first few need the memory of a real one.
int count_startable(int wanted, int with_full_stacks) {
  std::mutex gate;
  gate.lock();
  return count_behind(gate, wanted, with_full_stacks);
}

/// A loop, not one share a thread, since the team may be smaller or larger.
void fork_team(int threads, int shares, void (*run)(const void* context, int share), const void* context) {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int share = 0; share < shares; ++share) run(context, share);
}

void grow(KeptThreads& team, int shares) {
  const std::scoped_lock alone(team_growth);
  const int missing = shares - team.size;
  const int ample = missing + shares - 1;
  const int startable = count_startable(ample, missing);
  team.most_shares = shares;
  team.has_fixed_size = startable < ample;
  if (omp_get_level() > 0) return;
  team.size += std::min(startable, missing);
  // Takes the room before another caller does.
  fork_team(team.size, team.size, [](const void*, int) {}, nullptr);
}

}  // namespace

int default_thread_count() { return omp_get_max_threads(); }

int obtainable_threads(int wanted) {
  if (wanted <= own_team.most_shares)
    return own_team.has_fixed_size ? std::min(wanted, own_team.size) : wanted;
  const std::scoped_lock alone(team_growth);
  return own_team.size + count_startable(wanted - own_team.size, 0);
}

void run_shares(int shares, void (*run)(const void* context, int share), const void* context) {
  KeptThreads& team = own_team;
  if (shares > team.most_shares) {
    // Inside the caller's own parallel region, OpenMP starts no threads unless nesting is enabled.
    if (omp_get_active_level() >= omp_get_max_active_levels()) return fork_team(1, shares, run, context);
    grow(team, shares);
  }
  // A nested team is not kept: it gets new threads at every fork.
  if (omp_get_level() > 0) return fork_team(team.has_fixed_size ? 1 : shares, shares, run, context);
  if (!team.has_fixed_size) team.size = shares;
  fork_team(team.size, shares, run, context);
}

#else

int default_thread_count() { return 1; }

int obtainable_threads(int wanted) { return wanted; }

void run_shares(int shares, void (*run)(const void* context, int share), const void* context) {
  for (int share = 0; share < shares; ++share) run(context, share);
}

#endif

}  // namespace mlc
