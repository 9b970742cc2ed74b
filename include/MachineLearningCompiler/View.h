// Tensors in memory that someone else owns.

#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "NarrowFloat.h"

namespace mlc {

/// Element (i, j) is data[i * strides[0] + j * strides[1]].
template <typename T>
struct View {
  T* data;
  /// Empty for a scalar.
  std::vector<int64_t> shape;
  /// In elements; empty for row-major. They may be negative, and those of an input may be zero.
  std::vector<int64_t> strides;

  View(T* first_element, std::vector<int64_t> extents, std::vector<int64_t> steps = {})
      : data(first_element), shape(std::move(extents)), strides(std::move(steps)) {}

  /// A view that can write converts to one that only reads.
  template <typename Mutable, typename = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  View(const View<Mutable>& view) : View(view.data, view.shape, view.strides) {}
};

namespace detail {

template <typename T, typename... Types>
constexpr int place_among() {
  int place = 0;
  return ((++place, std::is_same_v<T, Types>) || ...) ? place - 1 : -1;
}

/// -1 for a type that no tensor may have. Compiled programs hold these numbers, so new types go last.
template <typename T>
inline constexpr int kTypeNumber = place_among<T, float, double, std::complex<float>, std::complex<double>,
                                               Float16, BFloat16, int32_t, int64_t, int8_t, uint8_t>();

}  // namespace detail

/// A pointer to the elements of an input, which remembers their type.
class AnyPointer {
 public:
  template <typename T, typename = std::enable_if_t<(detail::kTypeNumber<T> >= 0)>>
  AnyPointer(const T* elements) : address_(elements), type_(detail::kTypeNumber<T>) {}

  const void* address() const { return address_; }
  int type_number() const { return type_; }

 private:
  const void* address_;
  int type_;
};

/// A view of an input of any element type.
struct AnyView {
  AnyPointer data;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;

  AnyView(AnyPointer first_element, std::vector<int64_t> extents, std::vector<int64_t> steps = {})
      : data(first_element), shape(std::move(extents)), strides(std::move(steps)) {}

  template <typename T>
  AnyView(const View<T>& view) : AnyView(view.data, view.shape, view.strides) {}
};

}  // namespace mlc
