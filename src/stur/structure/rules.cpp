#include "stur/structure/rules.h"

#include <algorithm>

#include "stur/structure/inputs.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// A bound on the size of an integer, in terms of symbols. Absent if a variable that matters has none.
std::optional<Expr> magnitude_of(const Expr& integer, const Region& region) {
  using enum ir::Op;
  if (integer.op() == Constant) return std::abs(integer.integer());
  if (integer.op() == Variable) {
    return has(region.universe().symbols(), integer.name()) ? integer : region.extent_for(integer.name());
  }
  if (integer.op() == Negate || integer.op() == Divide) return magnitude_of(integer[0], region);
  if (integer.op() == Modulo) return magnitude_of(integer[1], region);
  const auto left = magnitude_of(integer[0], region);
  const auto right = magnitude_of(integer[1], region);
  if (!left || !right) return std::nullopt;
  const ir::Op op = integer.op() == Multiply ? Multiply : Add;
  if (left->as_integer() && right->as_integer())
    return apply_to_integers(op, left->integer(), right->integer());
  return Expr::apply(op, {*left, *right});
}

/// Gives the region a bound for a variable that only a guard bounds, as in `k < i * i`.
bool bound_by_guard(const std::string& variable, Term& term) {
  for (const Expr& guard : term.guards) {
    const auto limits = solve_for(variable, guard);
    if (const auto end = limits && limits->end ? magnitude_of(*limits->end, term.region) : std::nullopt) {
      term.region = term.region.where(is_less(Expr::variable(variable), *end));
      return true;
    }
  }
  return false;
}

/// Each variable runs over the shortest axis that it indexes, or else as far as its comparisons allow.
double dense_operations_of(const Model& model, const Node& node) {
  double operations = 0;
  for (const Term& term : node.terms) {
    std::map<std::string, int64_t> extents;
    for (const Expr& load : loads_in(term.factors)) {
      for (size_t axis = 0; axis < load.operands().size(); ++axis) {
        const int64_t extent = model.universe.typical(model.node(load.name()).shape[axis]);
        int64_t& shortest = extents.emplace(load[axis].name(), extent).first->second;
        shortest = std::min(shortest, extent);
      }
    }
    const bool adds = !term.summed.empty() || &term != &node.terms.front();
    double count = (operations_in(term.value(model.type)) + (adds ? 1 : 0)) * model.elements_in(node.shape);
    for (const std::string& variable : term.summed) {
      count *= static_cast<double>(extents.contains(variable) ? extents[variable]
                                                              : term.region.interval_of(variable).size());
    }
    operations += count;
  }
  return operations;
}

}  // namespace

Term RuleReader::read(const Product& product, const Names& variables, const Region& known) {
  Term term{.summed = product.summed, .region = known};
  for (const Expr& variable : as_variables(term.summed))
    term.region = term.region.where(is_at_most(0, variable));
  Names bounded = variables;
  for (const Factor& factor : product.factors) {
    const auto* access = std::get_if<Access>(&factor.value);
    if (access == nullptr) continue;
    Exprs indices;
    for (const std::string& name : access->indices) indices.push_back(index(name));
    term.region = term.region.within(indices, model_.node(access->tensor).shape);
    bounded = joined(bounded, access->indices);
  }
  add_comparisons(product, bounded, term);
  require_bounds(product, term);
  for (const Factor& factor : product.factors) {
    // Numbers are multiplied before they are rounded to the program's type.
    if (const auto* number = std::get_if<double>(&factor.value)) {
      term.coefficient *= factor.is_inverted ? 1 / *number : *number;
    } else {
      term.multiply(value_of(factor, joined(variables, term.summed), term.region));
    }
  }
  return term;
}

void RuleReader::add_comparisons(const Product& product, const Names& bounded, Term& term) const {
  for (const Comparison& comparison : product.comparisons) {
    const Expr holds = with_sizes(comparison.holds, model_.sizes);
    const Names unbounded = except(except(names_in({holds}), bounded), model_.universe.symbols());
    // Without structure, a region gets only what it needs to be finite.
    const bool is_wanted = model_.structure != Structure::None || node_.packing ||
                           (!unbounded.empty() && holds.op() != ir::Op::NotEqual);
    if (is_wanted && model_.universe.is_affine(holds)) {
      term.region = term.region.where(holds);
    } else {
      term.guards.push_back(holds);
    }
  }
}

void RuleReader::require_bounds(const Product& product, Term& term) const {
  Names unbounded = term.summed;
  const auto find_bound = [&](const std::string& variable) {
    return term.region.extent_for(variable) || bound_by_guard(variable, term);
  };
  while (std::erase_if(unbounded, find_bound) > 0) continue;
  if (unbounded.empty()) return;
  const std::string& variable = unbounded.back();
  const auto use = std::ranges::find_if(product.comparisons, [&](const Comparison& comparison) {
    return ir::mentions(comparison.holds, variable);
  });
  model_.program.refuse(use == product.comparisons.end() ? product.position : use->position,
                        concat("the variable '", variable, "' is unbounded; add a factor such as (", variable,
                               " < SIZE), or if it is a size, list it under 'symbols:'"));
}

Expr RuleReader::value_of(const Factor& factor, const Names& variables, const Region& known) {
  Expr value;
  if (const auto* number = std::get_if<double>(&factor.value)) {
    value = Expr::constant(model_.type, *number);
  } else if (const auto* symbol = std::get_if<SymbolValue>(&factor.value)) {
    value = Expr::cast(model_.type, index(symbol->symbol));
  } else if (const auto* access = std::get_if<Access>(&factor.value)) {
    Exprs indices;
    for (const std::string& name : access->indices) indices.push_back(index(name));
    const auto alias = aliases_.find(access->tensor);
    value = Expr::load(alias == aliases_.end() ? access->tensor : alias->second, model_.type, indices);
  } else if (const Call& call = std::get<Call>(factor.value); call.is_search()) {
    value = extreme_of(call, variables, known);
  } else {
    Exprs arguments = {argument_of(call.argument, variables, known)};
    if (!call.second.empty()) arguments.push_back(argument_of(call.second, variables, known));
    value = Expr::apply(call.function, arguments);
  }
  return factor.is_inverted ? Expr::constant(model_.type, 1) / value : value;
}

bool RuleReader::is_pointwise(const Product& product) const {
  const auto has_symbol_as_index = [&](const Factor& factor) {
    const auto* access = std::get_if<Access>(&factor.value);
    return access != nullptr && !common(access->indices, model_.program.symbols).empty();
  };
  return product.summed.empty() && product.comparisons.empty() &&
         std::ranges::none_of(product.factors, has_symbol_as_index);
}

Expr RuleReader::argument_of(const std::vector<Product>& products, const Names& variables,
                             const Region& known) {
  const bool needs_node =
      !std::ranges::all_of(products, [&](const auto& each) { return is_pointwise(each); });
  const Names axes = common(variables, names_used_by(Call{.argument = products}));
  const Region needed = known.only(axes);
  Terms terms;
  for (const Product& product : products) terms.push_back(read(product, axes, needed));
  if (needs_node) return add_node({.axes = axes, .terms = std::move(terms)}, ".argument", known);
  return sum_of(terms, model_.type);
}

/// The least is minus the greatest of the negated values.
Expr RuleReader::extreme_of(const Call& call, const Names& variables, const Region& known) {
  const Names axes = common(variables, names_used_by(call));
  const Product range{.comparisons = call.range, .summed = call.searched, .position = node_.position};
  Term term = read(range, axes, known.only(axes));
  term.multiply(argument_of(call.argument, joined(axes, call.searched), term.region));
  for (const Expr& load : loads_in(term.factors))
    term.region = term.region.within(load.operands(), model_.node(load.name()).shape);
  const bool is_min = call.function == ir::Op::Min;
  if (is_min) term.coefficient = -term.coefficient;
  const Expr greatest = add_node(
      {.axes = axes, .is_pinned = true, .is_opaque = true, .terms = {term}, .update = ir::Update::Max},
      ".greatest", known);
  return is_min ? Expr::apply(ir::Op::Negate, {greatest}) : greatest;
}

Expr RuleReader::add_node(Node node, const std::string& suffix, const Region& known) {
  node.name = model_.fresh_tensor_name(node_.name + suffix);
  node.position = node_.position;
  for (const std::string& axis : node.axes) node.shape.push_back(*known.extent_for(axis));
  node.dense_operations = dense_operations_of(model_, node);
  const Node& added = model_.add(std::move(node));
  return Expr::load(added.name, model_.type, as_variables(added.axes));
}

void read_rules(Model& model) {
  std::map<std::string, std::string> aliases;
  for (const Tensor& tensor : model.program.tensors) {
    Node node{.name = tensor.name,
              .position = tensor.position,
              .is_input = !tensor.definition,
              .is_output = tensor.is_output,
              .is_preprocessed = tensor.is_preprocessed,
              .is_pinned = !tensor.loop_order.empty(),
              .loop_order = tensor.loop_order,
              .packing = tensor.packing};
    for (const Expr& extent : tensor.shape) node.shape.push_back(with_sizes(extent, model.sizes));
    if (tensor.definition) {
      node.axes = tensor.definition->variables;
      node.position = tensor.definition->position;
      node.stored = model.box_of(node);
      RuleReader reader(model, node, aliases);
      for (const Product& product : tensor.definition->products)
        node.terms.push_back(reader.read(product, node.axes, node.stored));
      node.dense_operations = dense_operations_of(model, node);
    }
    const auto alias = (node.is_input ? add_input : add_result)(model, tensor, std::move(node));
    if (alias) aliases[tensor.name] = *alias;
  }
}

}  // namespace mlc::stur
