#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stur/brute_force/box.h"
#include "stur/program.h"

namespace mlc::stur::brute_force {

/// The variables in scope, which go by their places here.
struct Scope {
  std::vector<std::string> names;
  std::vector<Interval> bounds;

  /// They may take any value that is not negative.
  void add(const std::vector<std::string>& variables) {
    names.insert(names.end(), variables.begin(), variables.end());
    bounds.resize(names.size(), {.low = 0});
  }
};

/// An index of an access: a constant, and multiples of variables. It is not ir::Linear, since a fault there
/// would then mislead the compiler and its check alike.
struct Index {
  struct Multiple {
    size_t variable;
    int64_t factor;
  };

  int64_t constant = 0;
  std::vector<Multiple> multiples;
  /// The values that it may take.
  Interval axis;

  /// Absent if the integer has another form, or numbers so large that they could overflow.
  static std::optional<Index> of(const ir::Expr& integer, const Scope& scope, ir::Sizes values);

  int64_t at(Point point) const {
    int64_t index = constant;
    for (const auto& [variable, factor] : multiples) index += factor * point[variable];
    return index;
  }
  Interval over(Box box) const;
  bool is_one_variable() const { return constant == 0 && multiples.size() == 1 && multiples[0].factor == 1; }
};

/// Takes out of the product the equations that give a summed variable as an Index, such as `k = i + j`, and
/// returns what they define. The other comparisons then do without those variables.
ir::Substitution take_definitions(Product& product, const Scope& scope, const ir::Sizes& sizes);

}  // namespace mlc::stur::brute_force
