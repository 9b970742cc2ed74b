#pragma once

#include <string_view>

#include "support/expression.h"

namespace mlc {

/// Reads a tree if the text has a bracket, and the NumPy form otherwise. Throws Failure, with a caret.
Expression parse_expression(std::string_view text);

}  // namespace mlc
