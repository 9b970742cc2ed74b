#include "stur/sets/algebra.h"

#include <algorithm>

#include "stur/program.h"
#include "support/failure.h"

namespace mlc::stur {

bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

Names joined(Names left, const Names& right) {
  for (const std::string& name : right) {
    if (!has(left, name)) left.push_back(name);
  }
  return left;
}

Names except(Names names, const Names& unwanted) {
  std::erase_if(names, [&](const std::string& name) { return has(unwanted, name); });
  return names;
}

Names common(Names names, const Names& wanted) {
  std::erase_if(names, [&](const std::string& name) { return !has(wanted, name); });
  return names;
}

Exprs as_variables(const Names& names) {
  Exprs variables;
  for (const std::string& name : names) variables.push_back(Expr::variable(name));
  return variables;
}

ir::Substitution pairing(const Names& variables, const Exprs& values) {
  ensure(variables.size() == values.size(), "each variable has a value");
  ir::Substitution pairs;
  for (size_t index = 0; index < values.size(); ++index) pairs[variables[index]] = values[index];
  return pairs;
}

Exprs substituted(Exprs exprs, const ir::Substitution& variables) {
  for (Expr& expr : exprs) expr = ir::substitute(expr, variables);
  return exprs;
}

Names names_in(const Exprs& exprs) {
  Names names;
  for (const Expr& expr : exprs) {
    ir::visit(expr, [&](const Expr& node) {
      if (node.op() == ir::Op::Variable && !has(names, node.name())) names.push_back(node.name());
    });
  }
  return names;
}

Exprs loads_in(const Exprs& exprs) {
  Exprs loads;
  for (const Expr& expr : exprs) {
    ir::visit(expr, [&](const Expr& node) {
      if (node.op() == ir::Op::Load) loads.push_back(node);
    });
  }
  return loads;
}

std::optional<Limits> solve_for(const std::string& variable, const Expr& comparison) {
  using enum ir::Op;
  const ir::Op op = comparison.op();
  if (op != Less && op != LessOrEqual && op != Equal) return std::nullopt;
  const int64_t rise = stride_of(comparison[0] - comparison[1], variable).value_or(0);
  if (rise != 1 && rise != -1) return std::nullopt;
  const ir::Linear gap = ir::to_linear(comparison[1] - comparison[0]);
  const Expr limit = ir::to_expr(gap * rise + ir::to_linear(Expr::variable(variable)));
  if (op == Equal) return Limits{limit, limit + 1};
  if (rise == 1) return Limits{.end = op == Less ? limit : limit + 1};
  return Limits{.begin = op == Less ? limit + 1 : limit};
}

Expr with_sizes(const Expr& integer, const ir::Sizes& sizes) {
  if (integer.op() == ir::Op::Variable && sizes.contains(integer.name())) return sizes.at(integer.name());
  if (integer.operands().empty()) return integer;
  Exprs operands;
  for (const Expr& operand : integer.operands()) operands.push_back(with_sizes(operand, sizes));
  if (integer.type() == ir::Type::Int64 && operands.size() == 2 && operands[0].as_integer() &&
      operands[1].as_integer()) {
    return apply_to_integers(integer.op(), operands[0].integer(), operands[1].integer());
  }
  return Expr::apply(integer.op(), std::move(operands));
}

}  // namespace mlc::stur
