#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "exec/callback.h"
#include "exec/clock.h"

namespace mlc {

/// Where a leader posts forks, and it and its helpers take their shares. A fork ends when its shares are
/// done, even if no helper ever comes.
class ShareBoard {
 public:
  /// Cores fetch cache lines in pairs, or have lines this long.
  static constexpr size_t kApartBytes = 128;

  /// One for each thread; the first is the leader's.
  struct alignas(kApartBytes) Seat {
    // Other threads look at these three only if this one is slow.
    std::atomic<int64_t> last_taken = 0;  ///< Of the tickets dealt to this seat, by any thread.
    std::atomic<bool> is_working = false;
    pthread_t thread{};
    /// How many shares this seat's thread has run, of any seat. The leader watches it.
    alignas(kApartBytes) std::atomic<int64_t> finished = 0;
  };

  explicit ShareBoard(std::span<Seat> seats) : seats_(seats) {}

  /// For the leader: runs a fork on the first `threads` seats. Returns how long it waited for a share whose
  /// thread was not running.
  Duration share(int shares, int threads, Callback<int> work);

  /// For a helper: takes shares until the board is closed.
  void help(int seat);

  void close() { end_.store(kClosed, std::memory_order_relaxed); }

  /// Counts the leader in any case.
  int threads_that_worked() const;

 private:
  static constexpr int64_t kClosed = -1;

  /// The tickets [first, end), dealt to so many threads.
  struct Fork {
    int64_t first = 0;
    int64_t end = 0;
    int threads = 0;
  };

  void run_shares_of(int seat, const Fork& fork, Seat& own);
  void run_shares_of_others(int own_seat, const Fork& fork);
  Duration await(const Fork& fork);

  // One line, which only the leader writes.
  alignas(kApartBytes) std::span<Seat> seats_;
  Callback<int> work_;
  std::atomic<int64_t> first_ = 1;
  std::atomic<int64_t> end_ = 1;
  std::atomic<int> threads_ = 0;
};

}  // namespace mlc
