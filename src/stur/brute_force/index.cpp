#include "stur/brute_force/index.h"

#include <algorithm>

namespace mlc::stur::brute_force {
namespace {

using ir::Op;

/// Adds `factor` times the integer to the index, if that leaves it one.
bool add_multiple(Index& index, int64_t factor, const ir::Expr& integer, const Scope& scope,
                  const ir::Sizes& sizes) {
  constexpr int64_t kLargestFactor = int64_t{1} << 16;
  constexpr int64_t kLargestConstant = int64_t{1} << 40;
  const auto is_constant = [&](const ir::Expr& part) {
    return std::ranges::none_of(scope.names, [&](const std::string& name) { return mentions(part, name); });
  };
  const auto add = [&](int64_t times, const ir::Expr& part) {
    return std::abs(times) <= kLargestFactor && std::abs(factor * times) <= kLargestFactor &&
           add_multiple(index, factor * times, part, scope, sizes);
  };
  if (is_constant(integer)) {
    const int64_t value = value_of(integer, sizes);
    if (std::abs(value) > kLargestConstant) return false;
    index.constant += factor * value;
    return std::abs(index.constant) <= kLargestConstant;
  }
  switch (integer.op()) {
    case Op::Variable:
      index.multiples.push_back(
          {static_cast<size_t>(std::ranges::find(scope.names, integer.name()) - scope.names.begin()),
           factor});
      return true;
    case Op::Negate:
      return add(-1, integer[0]);
    case Op::Add:
    case Op::Subtract:
      return add(1, integer[0]) && add(integer.op() == Op::Add ? 1 : -1, integer[1]);
    case Op::Multiply:
      if (is_constant(integer[0])) return add(value_of(integer[0], sizes), integer[1]);
      return is_constant(integer[1]) && add(value_of(integer[1], sizes), integer[0]);
    default:
      return false;
  }
}

}  // namespace

std::optional<Index> Index::of(const ir::Expr& integer, const Scope& scope, const ir::Sizes& sizes) {
  Index index;
  return add_multiple(index, 1, integer, scope, sizes) ? std::optional(index) : std::nullopt;
}

Interval Index::over(Box box) const {
  Interval range = {constant, constant};
  for (const auto& [variable, factor] : multiples)
    range = result_of(Op::Add, range, result_of(Op::Multiply, {factor, factor}, box[variable]));
  return range;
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
