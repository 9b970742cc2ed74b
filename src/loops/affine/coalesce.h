// isl 0.25 may add points to a union that it coalesces: of {0, 1} and {0, 3} it makes {0, 1, 3, 4}. That
// takes a piece with a local variable, such as the quotient behind a stride, which has a single value on
// another piece. One side of that equality is then lost when the pieces are wrapped into one.
//
// So nothing else calls isl's `coalesce`. Of what we use, only isl's generator of syntax trees calls it for
// us: on a set to scan, whose loops `scan` therefore checks, and on a piecewise function, which
// `Space::expression_for` therefore hands over piece by piece.

#pragma once

#include <isl/cpp.h>

#include <vector>

namespace mlc::ir::affine {

/// The same points, in fewer pieces if possible.
isl::set coalesced(const isl::set& set);

/// The function as one part for each of its formulas, on a coalesced domain that is not empty.
std::vector<isl::pw_aff> split_by_formula(const isl::pw_aff& function);

}  // namespace mlc::ir::affine
