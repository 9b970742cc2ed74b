#include "stur/brute_force/index.h"

#include <algorithm>

#include "stur/sets/algebra.h"

namespace mlc::stur::brute_force {
namespace {

using ir::Op;

/// 0 without a variable, 1 if it is linear in them, and otherwise more.
int degree_of(const ir::Expr& integer, const Names& variables) {
  int degree = integer.op() == Op::Variable && has(variables, integer.name()) ? 1 : 0;
  for (const ir::Expr& operand : integer.operands()) {
    const int part = degree_of(operand, variables);
    degree = integer.op() == Op::Multiply ? degree + part : std::max(degree, part);
  }
  return degree > 0 && (integer.op() == Op::Divide || integer.op() == Op::Modulo) ? 2 : degree;
}

}  // namespace

std::optional<Index> Index::of(const ir::Expr& integer, const Scope& scope, ir::Sizes values) {
  constexpr int64_t kLargestFactor = int64_t{1} << 16;
  constexpr int64_t kLargestConstant = int64_t{1} << 40;
  if (degree_of(integer, scope.names) > 1) return std::nullopt;
  for (const std::string& name : scope.names) values[name] = 0;
  Index index = {.constant = value_of(integer, values)};
  for (size_t variable = 0; variable < scope.names.size(); ++variable) {
    values[scope.names[variable]] = 1;
    const int64_t factor = value_of(integer, values) - index.constant;
    values[scope.names[variable]] = 0;
    if (std::abs(factor) > kLargestFactor) return std::nullopt;
    if (factor != 0) index.multiples.push_back({variable, factor});
  }
  return std::abs(index.constant) <= kLargestConstant ? std::optional(index) : std::nullopt;
}

Interval Index::over(Box box) const {
  Interval range = {constant, constant};
  for (const auto& [variable, factor] : multiples) range = range + Interval{factor, factor} * box[variable];
  return range & axis;
}

ir::Substitution take_definitions(Product& product, const Scope& scope, const ir::Sizes& sizes) {
  ir::Substitution definitions;
  const auto is_used_in_definition = [&](const std::string& name) {
    return std::ranges::any_of(definitions, [&](const auto& entry) { return mentions(entry.second, name); });
  };
  const auto defines = [&](const ir::Expr& variable, const ir::Expr& value) {
    return variable.op() == Op::Variable && std::ranges::count(product.summed, variable.name()) > 0 &&
           !mentions(value, variable.name()) && !is_used_in_definition(variable.name()) &&
           Index::of(value, scope, sizes);
  };
  for (Comparison& comparison : product.comparisons) {
    const ir::Expr equation = substitute(comparison.holds, definitions);
    for (size_t side = 0; side < 2 && equation.op() == Op::Equal; ++side) {
      if (!defines(equation[side], equation[1 - side])) continue;
      definitions[equation[side].name()] = equation[1 - side];
      // What is left of it is that no variable is negative.
      comparison.holds = ir::Expr::apply(Op::LessOrEqual, {0, equation[1 - side]});
      break;
    }
  }
  for (Comparison& comparison : product.comparisons)
    comparison.holds = substitute(comparison.holds, definitions);
  return definitions;
}

}  // namespace mlc::stur::brute_force
