#pragma once

#include <cstdint>

#include "support/failure.h"

namespace mlc {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

constexpr int64_t wrapping_add(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}
constexpr int64_t wrapping_multiply(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) * static_cast<uint64_t>(right));
}

/// Sizes stay this far below 2^63, so that rounding one up or adding two cannot overflow.
constexpr int64_t kMaxSize = int64_t{1} << 60;

[[noreturn]] inline void throw_size_overflow() {
  throw Failure(Cause::LimitExceeded, "the sizes are too large: a count of elements or bytes exceeds 2^60");
}

inline int64_t checked_multiply(int64_t left, int64_t right) {
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product) || product > kMaxSize || product < -kMaxSize) {
    throw_size_overflow();
  }
  return product;
}

inline int64_t checked_add(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum) || sum > kMaxSize || sum < -kMaxSize) throw_size_overflow();
  return sum;
}

}  // namespace mlc
