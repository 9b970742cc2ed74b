#pragma once

#include <span>

#include "reference/formula.h"

namespace mlc::reference {

/// Sets the lowest bits of integer inputs so that every element of their einsum is odd. Otherwise a long
/// product gathers factors of two, until nothing but zeros is left modulo 2^64. The inputs have no gaps.
void make_sums_odd(const Formula& formula, const Evaluation& evaluation, std::span<void* const> inputs);

}  // namespace mlc::reference
