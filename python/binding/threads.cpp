#include "binding/threads.h"

#include <nanobind/nanobind.h>
#include <pthread.h>
#include <unistd.h>

#include <exception>
#include <optional>

#include "exec/interruption.h"
#include "exec/thread_supply.h"

namespace mlc::python {
namespace {

/// Guarded by the GIL.
int chosen_threads = 0;
/// The only one that runs signal handlers.
unsigned long main_thread = 0;

/// Before Python 3.14, a daemon thread that asks for the GIL of an exiting interpreter is unwound, which C++
/// frames do not survive. So it waits here for the end of the process, as it does in later versions.
void take_gil(PyThreadState* state) noexcept {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    while (true) pause();
  }
}

bool has_signal_raised() noexcept {
  take_gil(PyGILState_GetThisThreadState());
  const bool has_raised = PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
  return has_raised;
}

}  // namespace

void note_main_thread() {
  main_thread = nanobind::cast<unsigned long>(
      nanobind::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

void set_default_threads(int count) { chosen_threads = count; }

int default_threads() { return chosen_threads > 0 ? chosen_threads : default_thread_count(); }

void run_without_gil(const std::function<void()>& work) {
  std::exception_ptr failure;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    std::optional<exec::Interruption> interruption;
    if (PyThread_get_thread_ident() == main_thread) interruption.emplace(has_signal_raised);
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (PyErr_Occurred() != nullptr) throw nanobind::python_error();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace mlc::python
