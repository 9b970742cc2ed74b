#pragma once

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "exec/clock.h"
#include "exec/share_board.h"

namespace mlc::exec {

/// Thrown by a run that was ended early. Its output may hold anything.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

/// While one exists, the runs that its thread leads can be ended between two calls of generated code.
class Interruption {
 public:
  /// `is_wanted` is asked on this thread, about once a period, and may itself run programs.
  explicit Interruption(bool (*is_wanted)() noexcept, Duration period = std::chrono::milliseconds(100));
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Null if there is none.
  static Interruption* of_this_thread();

  /// For any thread of a run. Once it is true, it stays so.
  bool has_come() {
    if (std::this_thread::get_id() == owner_ && ++checks_ % kChecksPerClockReading == 0) ask_if_due();
    return has_come_.load(std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned kChecksPerClockReading = 8;

  void ask_if_due();

  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> has_come_ = false;
  // The owner writes these all the time, so they lie apart from what the helpers read.
  alignas(ShareBoard::kApartBytes) unsigned checks_ = 0;
  bool (*is_wanted_)() noexcept;
  Duration period_;
  Instant due_;
  Interruption* outer_;
};

}  // namespace mlc::exec
