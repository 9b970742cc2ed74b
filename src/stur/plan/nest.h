#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// A term as loops will run it: on a convex region, with only the variables that no equation defines.
struct Nest : Term {
  std::string array;
  /// The element that each point adds to.
  Exprs target;
  /// The variables that are indices of the target themselves.
  Names spatial;
  /// The elements that it may write, in terms of the array's axes.
  Region covered;
  /// Whether the target is at an index that is not affine, so that points may meet in an element, or miss
  /// one.
  bool scatters = false;
  /// Whether it sets its elements, rather than adding to them.
  bool overwrites = false;
  ir::Update update = ir::Update::Add;

  Names variables() const { return joined(spatial, summed); }
  bool is_exact() const { return guards.empty() && !scatters; }
  /// The values are affine.
  Nest substitute(const ir::Substitution& values) const;
  double points() const;
  /// The mean length of a loop over this variable, if that loop is the innermost.
  double run_of(const std::string& variable) const;
};

/// Counts a summed variable from an index such as `r - c`, if its range is then narrower. A convolution thus
/// sums over its taps, the same ones for each result.
Nest skewed(Nest nest);

/// The term's reads are resolved, and its region is of `axes` and its summed variables.
std::vector<Nest> nests_of(const Term& term, const std::string& array, const Names& axes);
/// Those that give the unique elements of a tensor, from a form of its rule.
std::vector<Nest> nests_of(const Model& model, const Node& node, Terms terms);

/// The multiplications and additions in the nests of one tensor.
double count_operations(const std::vector<Nest>& nests, ir::Type type);

}  // namespace mlc::stur
