#pragma once

#include <functional>

#include "loops/affine/space.h"
#include "loops/ir/stmt.h"

namespace mlc::ir::affine {

/// Is given the value of each of the space's variables, in terms of the loops around it and of parameters.
using BodyMaker = std::function<Body(const Substitution& point)>;

/// Serial loops that visit each point once, in lexicographic order, with exact bounds. They have the names of
/// the space's variables. A variable that those before it determine has no loop, and the loop of one with a
/// stride counts its steps. A union may give several nests, and a call of `body_at` for each.
///
/// `known` is a set of parameters that is taken for granted. Throws Failure if there is no end of points, and
/// `isl::exception` if isl finds no right loops.
Body scan(const Space& space, const isl::set& points, const isl::set& known, const BodyMaker& body_at);

}  // namespace mlc::ir::affine
