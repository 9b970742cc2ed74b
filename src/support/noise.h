#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "support/random.h"

namespace mlc {

/// Data to time code on. Zeros will not do, since some machines move them much faster than other bytes. Read
/// as any real type, every number has a magnitude from 1 to 2, so none is or becomes denormal.
inline void fill_with_noise(std::byte* bytes, int64_t count) {
  constexpr uint64_t kFixedBits = 0x3FF03F80'3FF03F80;
  constexpr uint64_t kFreeBits = 0x800F807F'800F807F;
  Random random(0);
  for (int64_t offset = 0; offset < count; offset += sizeof(uint64_t)) {
    const uint64_t bits = kFixedBits | (random.bits() & kFreeBits);
    const int64_t rest = count - offset;
    rest >= 8 ? std::memcpy(bytes + offset, &bits, 8) : std::memcpy(bytes + offset, &bits, rest);
  }
}

}  // namespace mlc
