// Real numbers of 16 bits. They are for storing: arithmetic on them is that of float.

#pragma once

#include <cstdint>
#include <cstring>

#include "Export.h"

namespace mlc {
namespace detail {

/// A sign, an exponent and a fraction, laid out as in IEEE 754.
template <int FractionBits>
class MLC_API NarrowFloat {
 public:
  uint16_t bits;

  NarrowFloat() = default;

  /// Rounds to the nearest, and a tie to the even one.
  explicit NarrowFloat(double value) {
    const auto wide = reinterpreted<uint64_t>(value);
    bits = static_cast<uint16_t>((wide >> 63 << 15) | rounded(wide << 1 >> 1));
  }

  /// Exact.
  operator float() const {  // NOLINT(google-explicit-constructor)
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t shifted = magnitude << (23 - FractionBits);
    const uint32_t rebias = uint32_t{127 - kBias} << 23;
    float value = reinterpreted<float>(magnitude >= kInfinity ? shifted | 0xffU << 23 : shifted + rebias);
    // A subnormal number has no leading 1, and the exponent of the least normal one.
    if (rebias != 0 && magnitude >> FractionBits == 0) value = 2 * (value - reinterpreted<float>(rebias));
    return reinterpreted<float>(reinterpreted<uint32_t>(value) | (bits & 0x8000U) << 16);
  }

 private:
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr uint32_t kInfinity = 0x7fffU >> FractionBits << FractionBits;

  template <typename To, typename From>
  static To reinterpreted(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof(to));
    return to;
  }

  /// From the bits of a double without its sign.
  static uint64_t rounded(uint64_t wide) {
    constexpr uint64_t kLeadingOne = uint64_t{1} << 52;
    if (wide > 0x7ff * kLeadingOne) return kInfinity | 1U << (FractionBits - 1);
    const int exponent = static_cast<int>(wide >> 52) - 1023 + kBias;
    if (exponent > 2 * kBias) return kInfinity;
    if (exponent < -FractionBits) return 0;
    const int dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t digits = wide % kLeadingOne + kLeadingOne;
    const uint64_t kept = (digits + (uint64_t{1} << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    // The leading 1 adds to the exponent, and so does a carry.
    return (exponent < 1 ? 0 : static_cast<uint64_t>(exponent - 1) << FractionBits) + kept;
  }
};

}  // namespace detail

/// IEEE 754's binary16: 11 digits, up to 65504.
struct MLC_API Float16 : detail::NarrowFloat<10> {
  using NarrowFloat::NarrowFloat;
};

/// The upper half of a float: 8 digits, with all of its range.
struct MLC_API BFloat16 : detail::NarrowFloat<7> {
  using NarrowFloat::NarrowFloat;
};

}  // namespace mlc
