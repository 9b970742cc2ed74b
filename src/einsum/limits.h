#pragma once

#include <cstddef>

namespace mlc {

// What is past one of these is refused with Cause::LimitExceeded. docs/expressions.md lists them.

constexpr size_t kMaxExpressionBytes = size_t{8} << 20;
constexpr size_t kMaxOperands = 50'000;
constexpr size_t kMaxOperations = 100'000;
constexpr size_t kMaxNesting = 50'000;
/// Of inputs, intermediates and the result alike.
constexpr size_t kMaxRank = 128;
/// The exact search takes three times as long with each further operand.
constexpr size_t kMaxOptimalOperands = 18;

}  // namespace mlc
