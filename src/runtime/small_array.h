#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace mlc {

/// One item for each operand of a call. It allocates only where there are unusually many.
template <typename Item>
class SmallArray {
 public:
  /// Item i is make(i).
  template <typename Make>
  SmallArray(size_t size, const Make& make) : size_(size) {
    if (size > local_.size()) allocated_ = std::make_unique<Item[]>(size);
    Item* items = allocated_ ? allocated_.get() : local_.data();
    for (size_t index = 0; index < size; ++index) items[index] = make(index);
  }

  std::span<const Item> items() const { return {allocated_ ? allocated_.get() : local_.data(), size_}; }

 private:
  size_t size_;
  std::array<Item, 8> local_;
  std::unique_ptr<Item[]> allocated_;
};

}  // namespace mlc
