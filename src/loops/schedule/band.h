#pragma once

#include <vector>

#include "loops/affine/image.h"
#include "loops/schedule/place.h"

namespace mlc::ir {

/// Loops with nothing between them but conditions, taken apart.
struct Band {
  /// Outermost first, without their bodies.
  std::vector<For> loops;
  /// Outermost first. They go inside all the loops.
  Conditions guards;
  Body body;

  Names variables() const;
  For assembled() const;
};

/// Of the first `depth` loops. Refuses the step if its bounds or conditions cannot move.
Band band_of(For nest, size_t depth);

/// The body of loops that others replace, one pass for one. `values` are the old variables in terms of the
/// new.
Body in_new_variables(const Body& body, const Substitution& values, const Names& variables,
                      const Place& place);

/// Gives the loop these bounds, less those that the others imply. Earlier ones are preferred.
void set_bounds(For& loop, const Bounds& bounds, const Place& place);

/// Those of the conditions that are not known to hold here.
Conditions unproven(const Conditions& conditions, const Place& place);

/// `body` inside an If for each condition, the first outermost.
Body guarded(const Conditions& conditions, Body body);

/// Refuses the step unless these copies of one loop or condition, each with a part of its body, do the same
/// as it.
void check_fission(const Body& copies, const Place& place);

/// The ways into a statement that pass a loop of each of the names, as the names of all loops on the way up
/// to the last of those. They enter no block that has a name.
std::vector<Names> chains_in(const Stmt& stmt, const Names& names, const TensorLoops& tensor);

/// Statements that do the same as `stmt`, and in which each of those ways is a perfect nest: what stood
/// between its loops has loops of its own. Refuses the step if that would break a dependence.
Body isolate_chains(Stmt stmt, const Names& names, const TensorLoops& tensor, const Place& place);

}  // namespace mlc::ir
