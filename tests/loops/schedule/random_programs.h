#pragma once

#include <map>
#include <string>

#include "loops/schedule/step.h"
#include "support/random.h"

namespace mlc::ir::random_programs {

/// Its arguments must hold whole numbers up to this size.
constexpr int kLargestInput = 4;

struct RandomProgram {
  Program program;
  Sizes sizes;
  /// How far two correct back ends may differ on each output.
  std::map<std::string, double> tolerances;
};

/// A large one has enough work for threads.
RandomProgram random_program(Random& random, bool is_large);

/// Names loops that exist, but may well be illegal. `number` keeps the names of new loops apart.
Step random_step(Random& random, const Program& program, int number);

}  // namespace mlc::ir::random_programs
