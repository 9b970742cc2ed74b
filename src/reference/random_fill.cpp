#include "reference/random_fill.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <span>

#include "reference/precision.h"
#include "support/dtype_dispatch.h"
#include "support/random.h"

namespace mlc {
namespace {

/// Keeps the 24 bits that a float holds exactly, so that rounding cannot reach 1.
float signed_fraction(uint64_t bits) {
  return static_cast<float>(static_cast<int32_t>(bits) >> 8) * 0x1p-23F;
}

void fill(float* data, int64_t count, Random random) {
  for (int64_t pair = 0; pair < count / 2; ++pair) {
    const uint64_t bits = random.bits();
    data[2 * pair] = signed_fraction(bits);
    data[2 * pair + 1] = signed_fraction(bits >> 32);
  }
  if (count % 2 != 0) data[count - 1] = signed_fraction(random.bits());
}

void fill(double* data, int64_t count, Random random) {
  for (int64_t index = 0; index < count; ++index) data[index] = 2 * random.fraction() - 1;
}

template <std::floating_point Real>
void fill_spread(std::span<Real> numbers, Random random, Spread spread) {
  fill(numbers.data(), std::ssize(numbers), random);
  if (spread.centre == 0 && spread.radius == 1) return;
  for (Real& number : numbers) number = static_cast<Real>(spread.centre + spread.radius * number);
}

/// Makes each number from as many random bits as it has, so that one draw serves several.
template <typename Number, typename Make>
void fill_from_bits(std::span<Number> numbers, Random random, const Make make) {
  constexpr size_t kPerDraw = sizeof(uint64_t) / sizeof(Number);
  const auto draw = [&](size_t first, size_t count) {
    const uint64_t bits = random.bits();
    for (size_t part = 0; part < count; ++part)
      numbers[first + part] = make(bits >> (8 * sizeof(Number) * part));
  };
  const size_t rest = numbers.size() % kPerDraw;
  for (size_t first = 0; first < numbers.size() - rest; first += kPerDraw) draw(first, kPerDraw);
  draw(numbers.size() - rest, rest);
}

template <std::integral Integer>
void fill_spread(std::span<Integer> numbers, Random random, Spread spread) {
  using Limits = std::numeric_limits<Integer>;
  using Unsigned = std::make_unsigned_t<Integer>;
  const double least =
      std::ceil(std::fmax(spread.centre - spread.radius, static_cast<double>(Limits::min())));
  const double most =
      std::floor(std::fmin(spread.centre + spread.radius, static_cast<double>(Limits::max())));
  const double share = std::ldexp(std::fmax(most - least + 1, 1), -std::numeric_limits<Unsigned>::digits);
  if (share >= 1)
    return fill_from_bits(numbers, random, [](uint64_t bits) { return static_cast<Integer>(bits); });
  const auto first = static_cast<uint64_t>(static_cast<int64_t>(least));
  fill_from_bits(numbers, random, [=](uint64_t bits) {
    return static_cast<Integer>(
        first + static_cast<uint64_t>(share * static_cast<double>(static_cast<Unsigned>(bits))));
  });
}

/// Rounding each number would take longer than drawing it, so they come from a table. It is fine enough to
/// use all digits of the type.
template <typename Narrow>
void fill_spread(std::span<Narrow> numbers, Random random, Spread spread) {
  constexpr int kChoices = 4096;
  std::array<Narrow, kChoices> table;
  for (int index = 0; index < kChoices; ++index)
    table[index] = Narrow(spread.centre + spread.radius * ((2.0 * index + 1) / kChoices - 1));
  fill_from_bits(numbers, random, [&](uint64_t bits) { return table[bits % kChoices]; });
}

}  // namespace

Spread plain_spread(DType dtype) {
  return {.radius = is_integer(dtype) ? reference::range_of(dtype).largest : 1};
}

void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed, Spread spread) {
  with_part_type(dtype, [&]<typename Part>(Part) {
    fill_spread(std::span<Part>(static_cast<Part*>(data), elements * part_count(dtype)), Random(seed),
                spread);
  });
}

}  // namespace mlc
