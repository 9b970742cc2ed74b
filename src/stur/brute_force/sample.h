#pragma once

#include "stur/brute_force/source.h"
#include "support/random.h"

namespace mlc::stur::brute_force {

/// Distinct offsets of elements, of which any first few make a fair sample. Chance alone would miss a
/// diagonal or a lost element. So they include elements that the result has as not zero, their neighbours,
/// and those that it has as zero where the rules may say otherwise. Throws Work::LimitReached.
std::vector<int64_t> choose_elements(Source& tensor, const Shape& shape,
                                     const std::function<bool(int64_t)>& is_zero, Random& random);

}  // namespace mlc::stur::brute_force
