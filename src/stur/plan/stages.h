#pragma once

#include "stur/plan/nest.h"

namespace mlc::stur {

/// The nests whose sum is one array.
struct Stage {
  std::string array;
  Names axes;
  Exprs shape;
  /// The elements that it must write, also where no nest does.
  Region written;
  std::vector<Nest> nests;
};

/// How the unique elements of a tensor are computed.
struct Computation {
  /// The last is the tensor's own. Any others hold partial products.
  std::vector<Stage> stages;
  /// An estimate of its time, in operations.
  double cost = 0;
};

/// Resolves the reads of the terms, and sums parts of long products first where that saves work.
Computation plan_computation(const Model& model, const Node& node, const Terms& terms);

/// Its multiplications and additions.
double count_operations(const Computation& computation, ir::Type type);

}  // namespace mlc::stur
