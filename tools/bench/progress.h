#pragma once

#include <cstdint>

#include "job/timing.h"

namespace mlc::cli {

/// A bar with the time left, on stderr if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(int64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { hide(); }

  void show(int64_t done);
  /// Clears the line for other output.
  void hide();

 private:
  int64_t total_;
  bool on_terminal_;
  bool shown_ = false;
  Stopwatch stopwatch_;
};

}  // namespace mlc::cli
