#pragma once

#include <vector>

#include "loops/schedule/band.h"

// The steps that change the loops of one nest. Each refuses what is illegal, but takes for granted that new
// variables are free, and that `can_keep_initial_values` has been asked. Expressions are left unsimplified.

namespace mlc::ir {

/// A parallel or bound loop hands its kind to the outermost new loop, and a vectorized one to the innermost.
For split_loop(For loop, const std::vector<int64_t>& factors, const Names& variables, const Place& place);

For fuse_loops(Band band, const std::string& variable, const Place& place);

/// `order` has all of the band's variables.
For reorder_loops(Band band, const Names& order, const Place& place);

/// Whether the reductions in a nest mean the same however its loops are ordered. If not, their initial values
/// must first become stores of their own.
bool can_keep_initial_values(const For& nest, const Place& place);

}  // namespace mlc::ir
