#pragma once

#include <utility>
#include <vector>

#include "einsum/tree.h"
#include "op/model/rough.h"

namespace mlc {

/// How operations with more than two operands get their order.
struct Path {
  enum class Search { Auto, Greedy, Optimal, Given };

  Search search = Search::Auto;
  /// For Given, opt_einsum's form: each step takes these operands out of the list and appends their product.
  /// In a nested tree, the operations of more than two operands use up the steps in turn, innermost first.
  std::vector<std::vector<int>> steps;
};

/// Gives an equal tree whose operations have one or two operands, and where each label that an operation of
/// two operands sums is in both, unless its extent is 1: what only one operand has is summed out of it first.
/// Throws Failure if a given path does not fit.
Tree order_contractions(const Tree& tree, const Path& path, const Rates& rates);

/// The products of an ordered tree in turn. Each names its two factors by one of the inputs below them.
std::vector<std::pair<int, int>> input_pairs_of(const Tree& ordered);

}  // namespace mlc
