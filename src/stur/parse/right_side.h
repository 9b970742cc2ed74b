#pragma once

#include <string>
#include <vector>

#include "stur/parse/line.h"

namespace mlc::stur {

/// `(i, j)`
std::vector<Name> parse_indices(Line& line);

/// `(j, i - j + 1)`
std::vector<ir::Expr> parse_integers(Line& line);

/// The sum of products that comes next. Symbols are still accesses, and no variable is yet marked as summed.
std::vector<Product> parse_right_side(Line& line);

}  // namespace mlc::stur
