#include "exec/interruption.h"

#include <utility>

namespace mlc::exec {
namespace {

thread_local Interruption* innermost_interruption = nullptr;

}  // namespace

Interruption::Interruption(bool (*is_wanted)() noexcept, Duration period)
    : is_wanted_(is_wanted),
      period_(period),
      due_(Clock::now() + period),
      outer_(std::exchange(innermost_interruption, this)) {}

Interruption::~Interruption() { innermost_interruption = outer_; }

Interruption* Interruption::of_this_thread() { return innermost_interruption; }

void Interruption::ask_if_due() {
  if (has_come_.load(std::memory_order_relaxed) || Clock::now() < due_) return;
  // The runs that the question starts are not ours to end.
  innermost_interruption = nullptr;
  has_come_.store(is_wanted_(), std::memory_order_relaxed);
  innermost_interruption = this;
  due_ = Clock::now() + period_;
}

}  // namespace mlc::exec
