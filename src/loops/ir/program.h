#pragma once

#include <map>
#include <string>
#include <vector>

#include "loops/ir/stmt.h"
#include "support/shape.h"

namespace mlc::ir {

/// The values of symbols.
using Sizes = std::map<std::string, int64_t>;

/// No symbol is larger, which lets passes show that index arithmetic does not wrap around.
constexpr int64_t kMaxSymbolValue = int64_t{1} << 40;

struct Program {
  /// Sizes that are given later. None is negative.
  std::vector<std::string> symbols;
  /// The inputs and outputs, in this order, are its arguments. They do not overlap.
  std::vector<Array> arrays;
  Body body;
};

/// The inputs and outputs.
std::vector<Array> arguments_of(const Program& program);

/// The extents of an array without symbols. Throws Failure if one is negative, or the array is too large.
Shape constant_shape(const Array& array);

/// The program with numbers in place of its symbols. Throws Failure if one has no value, or one out of range.
Program bind_symbols(Program program, const Sizes& sizes);

/// Turns each Store::initial into a store of its own, just outside the outermost reduction loop of its block,
/// or outside a Contraction loop, whose nest thus stays perfect.
Program separate_initial_values(Program program);

}  // namespace mlc::ir
