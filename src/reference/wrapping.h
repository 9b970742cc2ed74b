#pragma once

#include <array>
#include <cstdint>

#include "support/dtype.h"

namespace mlc::reference {

/// An integer modulo 2^64. Its lower half is what the same sums and products give modulo 2^32.
using Wrapping = uint64_t;

inline constexpr std::array kIntegerDTypes = {DType::Int32, DType::Int64, DType::Int8, DType::UInt8};

/// What a result of this type holds for the number.
constexpr int64_t wrapped_to(DType dtype, Wrapping number) {
  const int spare_bits = 64 - 8 * element_bytes(dtype);
  return static_cast<int64_t>(number << spare_bits) >> spare_bits;
}

}  // namespace mlc::reference
