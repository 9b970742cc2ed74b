#include "stur/parse/declarations.h"

#include <algorithm>
#include <cmath>

#include "stur/parse/bounds.h"
#include "stur/parse/variables.h"
#include "stur/sets/algebra.h"
#include "support/random.h"

namespace mlc::stur {
namespace {

/// A factor of 1 stands for no condition at all.
void require_only_comparisons(const Program& program, Rule& rule, const Statement& statement) {
  visit_factors(rule.products, [&](const Factor& factor) {
    const double* number = std::get_if<double>(&factor.value);
    if (number != nullptr && *number == 1) return;
    program.refuse(factor.position, statement.head(), " can hold only comparisons");
  });
  for (Product& product : rule.products) product.factors.clear();
}

constexpr int kLargestTrialSize = 6;

ir::Sizes trial_sizes(const Names& symbols, Random& random) {
  ir::Sizes sizes;
  for (const std::string& symbol : symbols) sizes[symbol] = 1 + random.below(kLargestTrialSize);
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

Names variables_of_axes(const Program& program, const Statement& statement) {
  Names variables;
  for (const Name& index : statement.indices) {
    if (has(variables, index.text) || has(program.symbols, index.text)) {
      program.refuse(index.position, "each axis of ", statement.head(), " needs a variable of its own, and '",
                     index.text, "' is taken");
    }
    variables.push_back(index.text);
  }
  return variables;
}

void require_known_names(const Program& program, const Statement& statement, const Exprs& integers,
                         Position position) {
  for (const std::string& name : except(names_in(integers), program.symbols)) {
    if (std::ranges::count(statement.indices, name, &Name::text) > 0) continue;
    program.refuse(position, "'", name, "' is neither an index of ", statement.head(),
                   " nor a symbol; list sizes on a line such as 'symbols: ", name, "'");
  }
}

Exprs read_extents(const Program& program, const Statement& statement) {
  Rule rule{.variables = variables_of_axes(program, statement), .products = statement.products};
  require_only_comparisons(program, rule, statement);
  if (rule.products.size() > 1)
    program.refuse(rule.products[1].position, statement.head(), " must be one product of bounds, not a sum");
  const std::vector<Comparison>& bounds = rule.products.front().comparisons;
  for (const auto& [holds, position] : bounds) {
    require_known_names(program, statement, {holds}, position);
    const Names variables = common(names_in({holds}), rule.variables);
    if (variables.size() == 1 &&
        (holds.op() == ir::Op::NotEqual || !stride_of(holds[0] - holds[1], variables.front())))
      program.refuse(position, "a :D holds only bounds, such as (0 <= i < N); structure goes in a :U");
  }
  Ends ends;
  add_ends(rule.variables, bounds, ends);
  Exprs shape;
  for (const std::string& variable : rule.variables) {
    if (!ends.contains(variable)) {
      program.refuse(statement.tensor.position, "the variable '", variable,
                     "' is unbounded; add a factor such as (", variable, " < N)");
    }
    shape.push_back(ends.at(variable));
  }
  return shape;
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
    const ir::Sizes sizes = trial_sizes(program.symbols, random);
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
    const ir::Sizes sizes = trial_sizes(joined(program.symbols, names_in(tensor.shape)), random);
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
