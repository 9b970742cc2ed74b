#pragma once

#include <map>

#include "einsum/options.h"
#include "einsum/planning/region.h"
#include "einsum/tree.h"
#include "op/machine.h"
#include "op/operation.h"

namespace mlc {

/// What the cost model says of a tree's operations, in cycles. It always answers for one thread: whatever is
/// chosen by these figures may change the order of a sum, which must not depend on the thread count.
class CostOracle {
 public:
  CostOracle(const CompileOptions& options, const Machine& machine);

  /// Quick, and about the least that it can take.
  double guess(const Tree& tree, int node, const Region& region = {});
  /// From a schedule with blocks, which takes several times as long.
  double planned(const Tree& tree, int node, const Region& region = {});

  const CompileOptions& options() const { return options_; }
  const Machine& machine() const { return machine_; }

 private:
  const CompileOptions& options_;
  Machine machine_;
  std::map<Operation, double> guesses_;
  std::map<Operation, double> plans_;
};

}  // namespace mlc
