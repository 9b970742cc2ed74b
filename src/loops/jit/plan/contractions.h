#pragma once

#include <set>
#include <vector>

#include "loops/ir/program.h"
#include "loops/jit/dense_contraction.h"

namespace mlc::jit {

/// A nest for the contraction engine.
struct FoundContraction : DenseContraction {
  /// The values that its extents can take together, with 0 for less.
  std::set<Shape> shapes;
};

/// Finds the nests that the engine runs; other loops of the kind Contraction become serial. Each is wrapped
/// in a loop of that kind with one pass, whose begin is its number, so that it can be found after further
/// passes. It keeps an initial value only if reduction loops lie around it. The program has no locals.
std::vector<FoundContraction> find_contractions(ir::Program& program);

}  // namespace mlc::jit
