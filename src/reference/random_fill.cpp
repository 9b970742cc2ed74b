#include "reference/random_fill.h"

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

}  // namespace

void fill_uniform(void* data, int64_t elements, DType dtype, uint64_t seed) {
  const int64_t reals = is_complex(dtype) ? 2 * elements : elements;
  if (real_bytes(dtype) == sizeof(float)) {
    fill(static_cast<float*>(data), reals, Random(seed));
  } else {
    fill(static_cast<double*>(data), reals, Random(seed));
  }
}

}  // namespace mlc
