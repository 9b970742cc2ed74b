#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "einsum/expression.h"
#include "einsum/tree.h"
#include "support/shape.h"

namespace mlc {

/// The inputs' shapes from sizes in ascending order of the labels used, or indexed by numeric label.
std::vector<Shape> shapes_from_dims(const Expression& expression, const std::vector<int64_t>& sizes);

/// The inputs' shapes from sizes by label.
std::vector<Shape> shapes_from_dims(const Expression& expression,
                                    const std::vector<std::pair<std::string, int64_t>>& sizes);

/// Gives every axis its extent. `strict` refuses to broadcast extent 1. Throws Failure.
Tree bind_shapes(const Expression& expression, const std::vector<Shape>& shapes, bool strict);

}  // namespace mlc
