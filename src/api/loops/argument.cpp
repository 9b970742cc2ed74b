#include <algorithm>
#include <span>

#include "api/loops/internals.h"

namespace mlc::loops {
namespace {

/// Stands for the count of a view. The name of its tensor is followed by its shape, its strides and the
/// lengths of these two.
constexpr size_t kViewCount = detail::kNotRowMajor - 1;

}  // namespace

void Argument::set_view(const Shape& shape, const Strides& strides) {
  count_ = kViewCount;
  for (const Shape& numbers : {shape, strides, Shape{std::ssize(shape), std::ssize(strides)}}) {
    for (const int64_t number : numbers)
      tensor_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
}

detail::Memory detail::Internals::memory_of(const Argument& argument) {
  Memory memory{argument.tensor_, argument.data_, argument.count_, to_internal(argument.type_),
                argument.is_const_};
  if (memory.count != kViewCount) return memory;
  const auto take_last = [&](int64_t count) {
    Shape numbers(count);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(numbers));
    std::ranges::copy(std::as_bytes(std::span(memory.tensor).last(bytes.size())), bytes.begin());
    memory.tensor.remove_suffix(bytes.size());
    return numbers;
  };
  const Shape lengths = take_last(2);
  memory.strides = take_last(lengths[1]);
  memory.shape = take_last(lengths[0]);
  return memory;
}

}  // namespace mlc::loops
