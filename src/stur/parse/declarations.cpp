#include "stur/parse/declarations.h"

#include <algorithm>
#include <cmath>

#include "stur/parse/variables.h"
#include "support/arithmetic.h"
#include "support/random.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

using ir::Expr;
using ir::Op;

/// The constant that multiplies a variable in an expression, if the expression is linear in it.
std::optional<int64_t> slope_of(const Expr& expr, const std::string& variable) {
  if (!mentions(expr, variable)) return 0;
  if (expr.op() == Op::Variable) return 1;
  const std::optional<int64_t> left = slope_of(expr[0], variable);
  if (expr.op() == Op::Negate) return left ? std::optional(-*left) : left;
  const std::optional<int64_t> right = slope_of(expr[1], variable);
  if (!left || !right) return std::nullopt;
  if (expr.op() == Op::Add || expr.op() == Op::Subtract) return apply_to_integers(expr.op(), *left, *right);
  if (expr.op() != Op::Multiply) return std::nullopt;
  if (expr[0].as_integer()) return checked_multiply(expr[0].integer(), *right);
  if (expr[1].as_integer()) return checked_multiply(*left, expr[1].integer());
  return std::nullopt;
}

bool is_never_negative(const Expr& expr) {
  if (expr.op() == Op::Constant) return expr.integer() >= 0;
  return expr.op() != Op::Subtract && expr.op() != Op::Negate &&
         std::ranges::all_of(expr.operands(), is_never_negative);
}

/// Reads the extents off the comparisons of a `:D`.
class ExtentReader {
 public:
  ExtentReader(const Program& program, const Rule& rule) : program_(program), rule_(rule) {}

  std::vector<Expr> extents() {
    for (const Comparison& comparison : comparisons()) see(comparison);
    for (size_t pass = 0; pass < rule_.variables.size(); ++pass) {
      for (const Comparison& comparison : comparisons()) inherit_bound(comparison.holds);
    }
    std::vector<Expr> shape;
    for (const std::string& variable : rule_.variables) {
      if (!ends_.contains(variable)) {
        program_.refuse(rule_.position, concat("the variable '", variable,
                                               "' is unbounded; add a factor such as (", variable, " < N)"));
      }
      const Expr& end = ends_.at(variable);
      shape.push_back(is_never_negative(end) ? end : max(end, 0));
    }
    return shape;
  }

 private:
  const std::vector<Comparison>& comparisons() const { return rule_.products.front().comparisons; }

  void see(const Comparison& comparison) {
    const Expr& holds = comparison.holds;
    const auto is_mentioned = [&](const std::string& variable) { return mentions(holds, variable); };
    if (std::ranges::count_if(rule_.variables, is_mentioned) != 1) return;
    const std::string& variable = *std::ranges::find_if(rule_.variables, is_mentioned);
    const std::optional<int64_t> slope = slope_of(holds[0] - holds[1], variable);
    if (!slope || holds.op() == Op::NotEqual) {
      program_.refuse(comparison.position,
                      "a :D holds only bounds, such as (0 <= i < N); structure goes in a :U");
    }
    if (*slope == 0 || (*slope < 0 && holds.op() != Op::Equal)) return;
    const size_t side = *slope > 0 ? 0 : 1;
    const Expr room = substitute(holds[1 - side] - holds[side], {{variable, 0}});
    const int64_t step = std::abs(*slope);
    const Expr end = holds.op() == Op::Less ? (room + (step - 1)) / step : room / step + 1;
    const auto [entry, is_first] = ends_.emplace(variable, end);
    if (!is_first && entry->second != end) entry->second = min(entry->second, end);
  }

  /// In `0 <= i <= j < N`, i has only the bound of j. Whatever the relation, the axes get the same extent.
  void inherit_bound(const Expr& holds) {
    const auto is_variable = [&](const Expr& side) {
      return side.op() == Op::Variable && !program_.symbol_positions.contains(side.name());
    };
    if (holds.op() == Op::Constant || holds.op() == Op::NotEqual) return;
    if (!is_variable(holds[0]) || !is_variable(holds[1])) return;
    for (size_t side = 0; side < (holds.op() == Op::Equal ? 2 : 1); ++side) {
      const auto other = ends_.find(holds[1 - side].name());
      if (other != ends_.end()) ends_.emplace(holds[side].name(), other->second);
    }
  }

  const Program& program_;
  const Rule& rule_;
  std::map<std::string, Expr> ends_;
};

/// A factor of 1 stands for no condition at all.
void require_only_comparisons(const Program& program, Rule& rule, const Statement& statement) {
  visit_factors(rule.products, [&](const Factor& factor) {
    const double* number = std::get_if<double>(&factor.value);
    if (number != nullptr && *number == 1) return;
    program.refuse(factor.position, concat(statement.head(), " can hold only comparisons"));
  });
  for (Product& product : rule.products) product.factors.clear();
}

constexpr int kLargestTrialSize = 6;

ir::Sizes trial_sizes(const Program& program, Random& random) {
  ir::Sizes sizes;
  for (const std::string& symbol : program.symbols) sizes[symbol] = 1 + random.below(kLargestTrialSize);
  return sizes;
}

/// The coefficient at one point, or for a set the number of products that hold.
double weight_at(const Rule& rule, const std::vector<int64_t>& point, ir::Sizes values) {
  for (size_t axis = 0; axis < point.size(); ++axis) values[rule.variables[axis]] = point[axis];
  double total = 0;
  for (const Product& product : rule.products) {
    double weight = 1;
    for (const Comparison& comparison : product.comparisons) weight *= value_of(comparison.holds, values);
    for (const Factor& factor : product.factors) {
      const auto* symbol = std::get_if<SymbolValue>(&factor.value);
      const double value = symbol != nullptr ? values.at(symbol->symbol) : std::get<double>(factor.value);
      weight *= factor.is_inverted ? 1 / value : value;
    }
    total += weight;
  }
  return total;
}

}  // namespace

std::vector<Expr> read_extents(const Program& program, const Statement& statement) {
  Rule rule = make_rule(program, statement);
  for (size_t axis = 0; axis < rule.variables.size(); ++axis) {
    const Name& index = statement.indices[axis];
    if (rule.variables[axis] == index.text) continue;
    program.refuse(index.position, concat("each axis of ", statement.head(),
                                          " needs a variable of its own, and '", index.text, "' is taken"));
  }
  require_only_comparisons(program, rule, statement);
  if (rule.products.size() > 1) {
    program.refuse(rule.products[1].position,
                   concat(statement.head(), " must be one product of bounds, not a sum"));
  }
  const Product& bounds = rule.products.front();
  for (const std::string& name : bounds.summed) {
    const auto use = std::ranges::find_if(bounds.comparisons,
                                          [&](const Comparison& each) { return mentions(each.holds, name); });
    program.refuse(use->position,
                   concat("'", name, "' is neither an index of ", statement.head(),
                          " nor a symbol; list sizes on a line such as 'symbols: ", name, "'"));
  }
  return ExtentReader(program, rule).extents();
}

Rule read_structure(const Program& program, const Statement& statement) {
  Rule rule = make_rule(program, statement);
  if (statement.kind == Statement::Kind::Unique) require_only_comparisons(program, rule, statement);
  visit_factors(rule.products, [&](const Factor& factor) {
    if (std::holds_alternative<double>(factor.value) || std::holds_alternative<SymbolValue>(factor.value))
      return;
    program.refuse(factor.position, "the coefficient of a redundancy map can hold only numbers and symbols");
  });
  return rule;
}

bool extents_differ(const Program& program, const std::vector<Expr>& first, const std::vector<Expr>& second) {
  constexpr int kTrials = 32;
  if (first.size() != second.size()) return true;
  Random random(0);
  for (int trial = 0; trial < kTrials && first != second; ++trial) {
    const ir::Sizes sizes = trial_sizes(program, random);
    if (shape_of({.shape = first}, sizes) != shape_of({.shape = second}, sizes)) return true;
  }
  return false;
}

bool structures_differ(const Program& program, const Tensor& tensor, const Rule& first, const Rule& second) {
  constexpr int kTrials = 256;
  const size_t indices = first.variables.size();
  if (variables_of(program, first).size() > indices || variables_of(program, second).size() > indices)
    return false;
  const bool is_set = indices == tensor.shape.size();
  Random random(0);
  for (int trial = 0; trial < kTrials; ++trial) {
    const ir::Sizes sizes = trial_sizes(program, random);
    const Shape shape = shape_of(tensor, sizes);
    if (std::ranges::count(shape, 0) > 0) continue;
    std::vector<int64_t> point;
    for (size_t axis = 0; axis < indices; ++axis) point.push_back(random.below(shape[axis % shape.size()]));
    const double one = weight_at(first, point, sizes);
    const double other = weight_at(second, point, sizes);
    if (is_set ? (one > 0) != (other > 0) : std::abs(one - other) > 1e-12 * std::abs(one)) return true;
  }
  return false;
}

}  // namespace mlc::stur
