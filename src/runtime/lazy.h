#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace mlc {

/// A value that the first thread to need it makes. From then on, reading it takes no lock.
template <typename Value>
class Lazy {
 public:
  /// `make` returns a unique_ptr. If it throws, the next call tries again.
  template <typename Make>
  const Value& get(const Make& make) const {
    if (const Value* made = if_made()) return *made;
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = make();
    published_.store(value_.get(), std::memory_order_release);
    return *value_;
  }

  const Value* if_made() const { return published_.load(std::memory_order_acquire); }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<const Value> value_;
  mutable std::atomic<const Value*> published_ = nullptr;
};

}  // namespace mlc
