#include "bench/progress.h"

#include <unistd.h>

#include <cmath>
#include <string>
#include <utility>

#include "console.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr int64_t kBarWidth = 30;

std::string format_time_left(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  return whole < 60 ? concat(whole, " s left") : concat(whole / 60, " min ", whole % 60, " s left");
}

}  // namespace

ProgressBar::ProgressBar(int64_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(int64_t done) {
  if (!on_terminal_) return;
  const int64_t filled = kBarWidth * done / total_;
  std::string line =
      concat("\r[", std::string(filled, '#'), std::string(kBarWidth - filled, '.'), "] ", done, '/', total_);
  if (done > 0) {
    line += ", " + format_time_left(stopwatch_.seconds() * static_cast<double>(total_ - done) /
                                    static_cast<double>(done));
  }
  print_to_stderr(line);
  shown_ = true;
}

void ProgressBar::hide() {
  if (std::exchange(shown_, false)) print_to_stderr("\r\033[K");
}

}  // namespace mlc::cli
