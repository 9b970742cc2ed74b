#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

namespace mlc {

/// What happens to an output element before or after the sum is added to it. Users' `identity` is None.
enum class Touch : uint8_t { None, Zero, Relu };

/// out = last(first(out) + sum)
struct Touches {
  Touch first = Touch::Zero;
  Touch last = Touch::None;

  auto operator<=>(const Touches&) const = default;
};

constexpr std::string_view name_of(Touch touch) {
  constexpr std::array<std::string_view, 3> kNames = {"none", "zero", "relu"};
  return kNames[static_cast<size_t>(touch)];
}

}  // namespace mlc
