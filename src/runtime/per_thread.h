#pragma once

namespace mlc {

/// The calling thread's own State. Null once the thread has destroyed it, as the main thread does before the
/// destructors of static objects run, which may still call us.
template <typename State>
State* per_thread() {
  thread_local bool is_destroyed = false;
  struct Holder {
    State state;
    ~Holder() { is_destroyed = true; }
  };
  if (is_destroyed) return nullptr;
  thread_local Holder holder;
  return &holder.state;
}

}  // namespace mlc
