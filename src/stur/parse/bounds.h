#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stur/program.h"

namespace mlc::stur {

/// For each variable, a number that it stays below. They are in terms of symbols, and none is negative.
using Ends = std::map<std::string, ir::Expr>;

/// Gives an end to each of the variables that has none yet, and that the comparisons bound.
void add_ends(const std::vector<std::string>& variables, const std::vector<Comparison>& comparisons,
              Ends& ends);

/// The integer, or 0 where that is negative.
ir::Expr as_extent(const ir::Expr& integer);

}  // namespace mlc::stur
