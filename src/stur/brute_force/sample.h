#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/random.h"
#include "support/shape.h"

namespace mlc::stur::brute_force {

/// Distinct offsets of elements, of which any first few make a fair sample. Chance alone would miss a
/// diagonal, so they include elements that are not zero, and their neighbours.
std::vector<int64_t> choose_elements(const Shape& shape, const std::function<bool(int64_t)>& is_zero,
                                     Random& random);

}  // namespace mlc::stur::brute_force
