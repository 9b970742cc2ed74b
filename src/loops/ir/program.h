#pragma once

#include <map>
#include <string>
#include <vector>

#include "loops/ir/stmt.h"

namespace mlc::ir {

/// The values of symbols.
using Sizes = std::map<std::string, int64_t>;

struct Program {
  /// Sizes that are given later. None is negative.
  std::vector<std::string> symbols;
  /// The inputs and outputs, in this order, are its arguments. They do not overlap.
  std::vector<Array> arrays;
  Body body;
};

/// The program with numbers in place of its symbols. Throws Failure if one has no value.
Program bind_symbols(Program program, const Sizes& sizes);

/// Turns each Store::initial into a store of its own, just outside the outermost reduction loop of its block.
Program separate_initial_values(Program program);

}  // namespace mlc::ir
