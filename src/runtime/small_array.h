#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace mlc {

/// One item for each operand of a call. It allocates only where there are unusually many.
template <typename Item>
class SmallArray {
 public:
  /// Item i is make(i).
  template <typename Make>
  SmallArray(size_t size, const Make& make) : size_(size) {
    if (size > kLocalItems) allocated_ = std::make_unique<Item[]>(size);
    Item* items = allocated_ ? allocated_.get() : local_;
    // Made in place: to copy what was just written would stall the loads.
    for (size_t index = 0; index < size; ++index) new (static_cast<void*>(items + index)) Item(make(index));
  }

  std::span<const Item> items() const { return {allocated_ ? allocated_.get() : local_, size_}; }

 private:
  static_assert(std::is_trivially_destructible_v<Item>);
  static constexpr size_t kLocalItems = 8;

  size_t size_;
  /// A union leaves the items unset: to clear them would take a good part of a small call.
  union {
    Item local_[kLocalItems];
  };
  std::unique_ptr<Item[]> allocated_;
};

}  // namespace mlc
