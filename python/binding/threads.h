// How jobs get along with Python's threads and signals.

#pragma once

#include <functional>

namespace mlc::python {

/// Must come before any job.
void note_main_thread();

/// 0 stands for the machine's default.
void set_default_threads(int count);
int default_threads();

/// Calls `work` without the GIL. Python's signal handlers run within the programs that it starts, and an
/// exception from one ends it.
void run_without_gil(const std::function<void()>& work);

/// The same, unless the work is so short that giving the GIL away would cost more than it frees.
template <typename Work>
void run_job(double estimated_seconds, const Work& work) {
  constexpr double kLongestWithGil = 20e-6;
  estimated_seconds < kLongestWithGil ? work() : run_without_gil(std::cref(work));
}

}  // namespace mlc::python
