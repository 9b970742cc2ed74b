#include <MachineLearningCompiler/NarrowFloat.h>
#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/dtype_dispatch.h"

namespace mlc {
namespace {

constexpr int kSignBit = 0x8000;

/// The format as IEEE 754 defines it.
template <typename Narrow>
struct Format {
  static constexpr int kFractionBits = facts_of(kDTypeOf<Narrow>).digits - 1;
  static constexpr int kExponents = kSignBit >> kFractionBits;
  static constexpr int kInfinityBits = (kExponents - 1) << kFractionBits;

  /// Infinity counts as the next power of two, as it does in rounding.
  static double magnitude_of(int bits) {
    const int exponent = bits >> kFractionBits;
    const int fraction = bits % (1 << kFractionBits);
    const int unit = 1 - kExponents / 2 - kFractionBits;
    return exponent == 0 ? std::ldexp(fraction, unit + 1)
                         : std::ldexp(fraction + (1 << kFractionBits), unit + exponent);
  }
};

TEST_CASE_TEMPLATE("every narrow float converts to float and back", Narrow, Float16, BFloat16) {
  constexpr int kInfinityBits = Format<Narrow>::kInfinityBits;
  for (int bits = 0; bits < 2 * kSignBit; ++bits) {
    CAPTURE(bits);
    Narrow narrow{};
    narrow.bits = static_cast<uint16_t>(bits);
    const float wide = narrow;
    const int rest = bits % kSignBit;
    REQUIRE(std::signbit(wide) == (bits >= kSignBit));
    if (rest > kInfinityBits) {
      REQUIRE(std::isnan(wide));
      REQUIRE(Narrow(wide).bits % kSignBit > kInfinityBits);
    } else {
      REQUIRE(std::abs(wide) == (rest == kInfinityBits ? HUGE_VAL : Format<Narrow>::magnitude_of(rest)));
      REQUIRE(Narrow(wide).bits == bits);
    }
  }
}

TEST_CASE_TEMPLATE("every midpoint rounds to even, and its neighbours to the nearest", Narrow, Float16,
                   BFloat16) {
  for (int inner = 0; inner < Format<Narrow>::kInfinityBits; ++inner) {
    CAPTURE(inner);
    const double midpoint =
        (Format<Narrow>::magnitude_of(inner) + Format<Narrow>::magnitude_of(inner + 1)) / 2;
    const auto rounds_to = [](double size, int bits) {
      return Narrow(size).bits == bits && Narrow(-size).bits == bits + kSignBit;
    };
    REQUIRE(rounds_to(midpoint, inner + inner % 2));
    REQUIRE(rounds_to(std::nextafter(midpoint, 0.0), inner));
    REQUIRE(rounds_to(std::nextafter(midpoint, HUGE_VAL), inner + 1));
    REQUIRE(rounds_to(std::nextafter(static_cast<float>(midpoint), 0.0F), inner));
    REQUIRE(rounds_to(std::nextafter(static_cast<float>(midpoint), HUGE_VALF), inner + 1));
  }
}

TEST_CASE_TEMPLATE("numbers far outside a narrow float's range become infinity or zero", Narrow, Float16,
                   BFloat16) {
  using Limits = std::numeric_limits<double>;
  CHECK(Narrow(Limits::max()).bits == Format<Narrow>::kInfinityBits);
  CHECK(Narrow(Limits::min()).bits == 0);
  CHECK(Narrow(-Limits::denorm_min()).bits == kSignBit);
}

}  // namespace
}  // namespace mlc
