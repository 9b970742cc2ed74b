#include "stur/parse/variables.h"

#include <algorithm>
#include <map>

#include "support/text.h"

namespace mlc::stur {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kMaxVariables = 32;

bool has_name(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void add_once(Names& names, const std::string& name) {
  if (!has_name(names, name)) names.push_back(name);
}

/// The names that a product shows, in the order of their first use, and how many factors show each.
struct Uses {
  Names names;
  std::map<std::string, int> factors;
};

Uses uses_in(const Product& product);

/// A function hides a variable that two factors of its argument contract, as in `relu(W(i, j) * x(j))`. It
/// shows the others, so that `exp(x(j))` is summed after the function is applied.
Names names_shown_by(const Factor& factor) {
  Names names;
  if (const auto* access = std::get_if<Access>(&factor.value)) {
    for (const std::string& index : access->indices) add_once(names, index);
  } else if (const auto* call = std::get_if<Call>(&factor.value)) {
    for (const Product& product : call->argument) {
      Uses uses = uses_in(product);
      for (const std::string& name : uses.names) {
        if (uses.factors[name] < 2) add_once(names, name);
      }
    }
  }
  return names;
}

Uses uses_in(const Product& product) {
  Uses uses;
  const auto count = [&](const std::string& name, int factors) {
    if (!uses.factors.contains(name)) uses.names.push_back(name);
    uses.factors[name] += factors;
  };
  for (const Factor& factor : product.factors) {
    for (const std::string& name : names_shown_by(factor)) count(name, 1);
  }
  for (const Comparison& comparison : product.comparisons) {
    ir::visit(comparison.holds, [&](const ir::Expr& node) {
      if (node.op() == ir::Op::Variable) count(node.name(), 0);
    });
  }
  return uses;
}

void resolve_names(const Program& program, Product& product, Names outer) {
  for (const std::string& name : uses_in(product).names) {
    if (program.symbol_positions.contains(name) || has_name(outer, name)) continue;
    product.summed.push_back(name);
    outer.push_back(name);
    if (outer.size() > kMaxVariables) {
      program.refuse(product.position, concat("a product has at most ", kMaxVariables, " variables"));
    }
  }
  for (Factor& factor : product.factors) {
    if (auto* call = std::get_if<Call>(&factor.value)) {
      for (Product& inner : call->argument) resolve_names(program, inner, outer);
    }
    const auto* access = std::get_if<Access>(&factor.value);
    if (access == nullptr || !program.symbol_positions.contains(access->tensor)) continue;
    if (!access->indices.empty()) {
      program.refuse(factor.position, concat("'", access->tensor, "' is a symbol, and takes no indices"));
    }
    factor.value = SymbolValue{std::string(access->tensor)};
  }
}

/// A name that the statement's line lacks.
std::string fresh_variable(const Program& program, const Name& index, const Names& taken) {
  const size_t start = program.text.rfind('\n', index.position) + 1;
  const std::string_view line =
      std::string_view(program.text).substr(start, program.text.find('\n', start) - start);
  std::string name = index.text + "_";
  while (line.find(name) != std::string_view::npos || has_name(taken, name) ||
         program.symbol_positions.contains(name)) {
    name += '_';
  }
  return name;
}

/// `known` holds of the variables around the product.
void bound_arguments_of(const Program& program, Product& product, Names own, std::vector<ir::Expr> known) {
  own.insert(own.end(), product.summed.begin(), product.summed.end());
  const auto bound = [&](const Factor& factor) {
    const auto* access = std::get_if<Access>(&factor.value);
    for (size_t axis = 0; access != nullptr && axis < access->indices.size(); ++axis) {
      if (!has_name(own, access->indices[axis])) continue;
      const ir::Expr holds = ir::Expr::apply(ir::Op::Less, {ir::Expr::variable(access->indices[axis]),
                                                            program.tensor(access->tensor).shape[axis]});
      if (std::ranges::find(known, holds) != known.end()) continue;
      known.push_back(holds);
      product.comparisons.push_back({holds, factor.position});
    }
  };
  for (Factor& factor : product.factors) {
    auto* call = std::get_if<Call>(&factor.value);
    if (call == nullptr) continue;
    visit_factors(call->argument, bound);
    for (Product& inner : call->argument) bound_arguments_of(program, inner, {}, {});
  }
}

}  // namespace

Rule make_rule(const Program& program, const Statement& statement) {
  Rule rule{.products = statement.products, .position = statement.tensor.position};
  for (const Name& index : statement.indices) {
    if (!program.symbol_positions.contains(index.text) && !has_name(rule.variables, index.text)) {
      rule.variables.push_back(index.text);
      continue;
    }
    rule.variables.push_back(fresh_variable(program, index, rule.variables));
    const ir::Expr equation = ir::Expr::apply(
        ir::Op::Equal, {ir::Expr::variable(rule.variables.back()), ir::Expr::variable(index.text)});
    for (Product& product : rule.products) product.comparisons.push_back({equation, index.position});
  }
  for (Product& product : rule.products) resolve_names(program, product, rule.variables);
  return rule;
}

void bound_arguments(const Program& program, Tensor& tensor) {
  Rule& rule = *tensor.definition;
  std::vector<ir::Expr> known;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    known.push_back(
        ir::Expr::apply(ir::Op::Less, {ir::Expr::variable(rule.variables[axis]), tensor.shape[axis]}));
  }
  for (Product& product : rule.products) bound_arguments_of(program, product, rule.variables, known);
}

std::vector<std::string> variables_of(const Rule& rule) {
  Names names = rule.variables;
  const auto add_summed = [&](const std::vector<Product>& products) {
    for (const Product& product : products)
      names.insert(names.end(), product.summed.begin(), product.summed.end());
  };
  add_summed(rule.products);
  visit_factors(rule.products, [&](const Factor& factor) {
    if (const auto* call = std::get_if<Call>(&factor.value)) add_summed(call->argument);
  });
  return names;
}

}  // namespace mlc::stur
