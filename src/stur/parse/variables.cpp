#include "stur/parse/variables.h"

#include <algorithm>
#include <map>

#include "stur/sets/algebra.h"

namespace mlc::stur {
namespace {

constexpr size_t kMaxVariables = 32;

/// The names that a factor or a product shows to what is around it, in the order of their first use.
struct Uses {
  Names shown;
  /// How many factors have each name. A search shows none of its names, but does count here.
  std::map<std::string, int> factors;
};

Uses uses_in(const Product& product, bool may_contract);

/// A function hides a variable that two factors of its argument contract, as in `relu(W(i, j) * x(j))`. It
/// shows the others, so that `exp(x(j))` is summed after the function is applied.
Uses uses_in_arguments(const Call& call, bool may_contract) {
  Uses uses;
  for (const auto* sum : {&call.argument, &call.second}) {
    for (const Product& product : *sum) {
      const Uses inner = uses_in(product, may_contract);
      Names hidden;
      for (const auto& [name, factors] : inner.factors) {
        if (may_contract && factors >= 2 && has(inner.shown, name)) {
          hidden.push_back(name);
        } else {
          uses.factors[name] = 1;
        }
      }
      uses.shown = joined(uses.shown, except(inner.shown, hidden));
    }
  }
  return uses;
}

Uses uses_in(const Product& product, bool may_contract) {
  Uses uses;
  for (const Factor& factor : product.factors) {
    if (const auto* access = std::get_if<Access>(&factor.value)) {
      uses.shown = joined(uses.shown, access->indices);
      for (const std::string& name : joined({}, access->indices)) ++uses.factors[name];
    } else if (const auto* call = std::get_if<Call>(&factor.value)) {
      const Uses inner = uses_in_arguments(*call, may_contract && !call->is_search());
      if (!call->is_search()) uses.shown = joined(uses.shown, inner.shown);
      for (const auto& [name, one] : inner.factors) ++uses.factors[name];
    }
  }
  uses.shown = joined(uses.shown, names_compared(product.comparisons));
  return uses;
}

/// Adds to `scope` those of the names that are new variables, and returns them.
Names introduce(const Program& program, const Names& names, Names& scope, Position position) {
  Names variables = except(except(names, program.symbols), scope);
  scope = joined(scope, variables);
  if (scope.size() > kMaxVariables)
    program.refuse(position, "a product has at most ", kMaxVariables, " variables");
  return variables;
}

/// The comparisons that all products of the argument share.
std::vector<Comparison> take_range(std::vector<Product>& argument) {
  std::vector<Comparison> range = argument.front().comparisons;
  const auto is_among = [](const std::vector<Comparison>& all, const Comparison& one) {
    return std::ranges::count(all, one.holds, &Comparison::holds) > 0;
  };
  for (const Product& product : argument)
    std::erase_if(range, [&](const Comparison& each) { return !is_among(product.comparisons, each); });
  for (Product& product : argument)
    std::erase_if(product.comparisons, [&](const Comparison& each) { return is_among(range, each); });
  return range;
}

void resolve_names(const Program& program, Product& product, Names scope);

void resolve_call(const Program& program, Call& call, Names scope, Position position) {
  if (call.is_search()) {
    call.searched = introduce(program, uses_in_arguments(call, false).shown, scope, position);
    if (call.searched.empty()) {
      program.refuse(position, "this ", ir::name_of(call.function),
                     " has no variable to run over; it needs one that occurs only inside it");
    }
    call.range = take_range(call.argument);
  }
  for (auto* sum : {&call.argument, &call.second}) {
    for (Product& inner : *sum) resolve_names(program, inner, scope);
  }
}

void resolve_names(const Program& program, Product& product, Names scope) {
  product.summed = introduce(program, uses_in(product, true).shown, scope, product.position);
  for (Factor& factor : product.factors) {
    if (auto* call = std::get_if<Call>(&factor.value)) resolve_call(program, *call, scope, factor.position);
    const auto* access = std::get_if<Access>(&factor.value);
    if (access == nullptr || !program.symbol_positions.contains(access->tensor)) continue;
    if (!access->indices.empty())
      program.refuse(factor.position, "'", access->tensor, "' is a symbol, and takes no indices");
    factor.value = SymbolValue{std::string(access->tensor)};
  }
}

/// Adds the comparisons that keep the variables within the axes that they index in the call, and are not
/// `known`.
void add_bounds(const Program& program, const Call& call, const Names& variables, Exprs& known,
                std::vector<Comparison>& comparisons) {
  const auto bound = [&](const Factor& factor) {
    const auto* access = std::get_if<Access>(&factor.value);
    for (size_t axis = 0; access != nullptr && axis < access->indices.size(); ++axis) {
      if (!has(variables, access->indices[axis])) continue;
      const Expr holds =
          is_less(Expr::variable(access->indices[axis]), program.tensor(access->tensor).shape[axis]);
      if (std::ranges::count(known, holds) > 0) continue;
      known.push_back(holds);
      comparisons.push_back({holds, factor.position});
    }
  };
  visit_factors(call.argument, bound);
  visit_factors(call.second, bound);
}

/// `known` holds of the variables around the product.
void bound_arguments_of(const Program& program, Product& product, const Names& outer, Exprs known) {
  for (Factor& factor : product.factors) {
    auto* call = std::get_if<Call>(&factor.value);
    if (call == nullptr) continue;
    add_bounds(program, *call, joined(outer, product.summed), known, product.comparisons);
    Exprs known_in_range;
    add_bounds(program, *call, call->searched, known_in_range, call->range);
    for (auto* sum : {&call->argument, &call->second}) {
      for (Product& inner : *sum) bound_arguments_of(program, inner, {}, {});
    }
  }
}

}  // namespace

Rule make_rule(const Program& program, const Statement& statement) {
  Rule rule{.products = statement.products, .position = statement.tensor.position};
  Names taken = joined(program.symbols, names_used_by(Call{.argument = rule.products}));
  for (const Name& index : statement.indices) taken.push_back(index.text);
  for (const Name& index : statement.indices) {
    if (!program.symbol_positions.contains(index.text) && !has(rule.variables, index.text)) {
      rule.variables.push_back(index.text);
      continue;
    }
    std::string fresh = index.text;
    while (has(taken, fresh) || has(rule.variables, fresh)) fresh += '_';
    rule.variables.push_back(fresh);
    const Expr equation = is_equal(Expr::variable(fresh), Expr::variable(index.text));
    for (Product& product : rule.products) product.comparisons.push_back({equation, index.position});
  }
  for (Product& product : rule.products) resolve_names(program, product, rule.variables);
  return rule;
}

void bound_arguments(const Program& program, Tensor& tensor) {
  Rule& rule = *tensor.definition;
  Exprs known;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis)
    known.push_back(is_less(Expr::variable(rule.variables[axis]), tensor.shape[axis]));
  for (Product& product : rule.products) bound_arguments_of(program, product, rule.variables, known);
}

Names variables_of(const Program& program, const Rule& rule) {
  return except(joined(rule.variables, names_used_by(Call{.argument = rule.products})), program.symbols);
}

}  // namespace mlc::stur
