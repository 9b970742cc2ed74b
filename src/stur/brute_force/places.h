#pragma once

#include <functional>

#include "stur/brute_force/search.h"

namespace mlc::stur::brute_force {

using Formula = std::function<int64_t(Point)>;
constexpr int64_t kNowhere = -1;

/// Gives an element's row-major offset in the tensor's array, packed or not. kNowhere if it is outside.
Formula places_of(const Tensor& tensor, const ir::Sizes& sizes);

/// For each place of a packed array, the row-major offset in the tensor of the element that lies there, or
/// kNowhere. Throws Failure if an element lies outside the array, or two in one place.
std::vector<int64_t> elements_by_place(const Program& program, const Tensor& tensor, const ir::Sizes& sizes);

}  // namespace mlc::stur::brute_force
