#include "reference/random_fill.h"

#include <span>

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

template <typename Real>
void fill_spread(void* data, int64_t count, uint64_t seed, Spread spread) {
  const std::span<Real> numbers(static_cast<Real*>(data), count);
  fill(numbers.data(), count, Random(seed));
  if (spread.centre == 0 && spread.radius == 1) return;
  for (Real& number : numbers) number = static_cast<Real>(spread.centre + spread.radius * number);
}

}  // namespace

void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed, Spread spread) {
  with_part_type<kFloatingDTypes>(dtype, [&]<typename Real>(Real) {
    fill_spread<Real>(data, elements * part_count(dtype), seed, spread);
  });
}

}  // namespace mlc
