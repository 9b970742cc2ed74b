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
  /// Whether a parallel loop lies around it.
  bool is_in_fork = false;
};

/// Over the passes of the loops around them. Absent if there are more than the engine takes.
std::optional<std::set<Shape>> shapes_of(const std::vector<ir::Expr>& extents,
                                         const std::vector<const ir::For*>& around);

/// Finds the nests that the engine runs; other loops of the kind Contraction become serial. Each is wrapped
/// in a loop of that kind with one pass, whose begin is its number, so that it can be found after further
/// passes. It keeps an initial value only if reduction loops lie around it. The program has no locals.
std::vector<FoundContraction> find_contractions(ir::Program& program);

}  // namespace mlc::jit
