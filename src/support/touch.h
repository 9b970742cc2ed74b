#pragma once

#include <array>
#include <bit>
#include <compare>
#include <complex>
#include <cstdint>
#include <string>
#include <string_view>

namespace mlc {

/// What happens to an output element before or after the sum is added to it. Users' `identity` is None.
enum class Touch : uint8_t { None, Zero, Relu };

/// A number that is compared by its bits, so that it can be part of a key.
class Factor {
 public:
  Factor() = default;
  explicit Factor(std::complex<double> value)
      : real_(std::bit_cast<uint64_t>(value.real())),
        imaginary_(std::bit_cast<uint64_t>(value.imag() + 0.0)) {}

  std::complex<double> value() const {
    return {std::bit_cast<double>(real_), std::bit_cast<double>(imaginary_)};
  }
  bool is_one() const { return *this == Factor(); }
  auto operator<=>(const Factor&) const = default;

 private:
  uint64_t real_ = std::bit_cast<uint64_t>(1.0);
  uint64_t imaginary_ = 0;
};

/// Such as "0.5" or "(1-2j)".
std::string to_string(const Factor& factor);

/// out = last(first(beta * out) + alpha * sum). Only the first touch Zero keeps `out` from being read.
struct Touches {
  Touch first = Touch::Zero;
  Touch last = Touch::None;
  Factor alpha;
  Factor beta;

  /// Whether the output is changed before the sum is added.
  bool prepare_output() const { return first != Touch::None || !beta.is_one(); }
  /// For a part of the sum, which may be the one that opens it, the one that closes it, both or neither.
  Touches of_part(bool opens, bool closes) const {
    return {opens ? first : Touch::None, closes ? last : Touch::None, alpha, opens ? beta : Factor()};
  }
  auto operator<=>(const Touches&) const = default;
};

/// Such as "relu(2 * out + sum)", in the given words.
std::string formula_of(const Touches& touches, std::string_view output, std::string_view sum);

constexpr std::string_view name_of(Touch touch) {
  constexpr std::array<std::string_view, 3> kNames = {"none", "zero", "relu"};
  return kNames[static_cast<size_t>(touch)];
}

}  // namespace mlc
