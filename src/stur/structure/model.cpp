#include "stur/structure/model.h"

#include <algorithm>

namespace mlc::stur {

void Term::multiply(const Expr& value) {
  for (const Expr& factor : operands_of(ir::Op::Multiply, value)) {
    if (factor.op() == ir::Op::Constant) {
      coefficient *= factor.real();
    } else if (factor.op() == ir::Op::Negate) {
      coefficient = -coefficient;
      multiply(factor[0]);
    } else {
      factors.push_back(factor);
    }
  }
}

Term Term::substitute(const ir::Substitution& values) const {
  return {summed, region.substitute(values), substituted(guards, values), coefficient,
          substituted(factors, values)};
}

Expr Term::value(ir::Type type) const {
  Exprs all = factors;
  if (coefficient != 1 || factors.empty()) all.insert(all.begin(), Expr::constant(type, coefficient));
  return joined_by(ir::Op::Multiply, all);
}

Expr sum_of(const Terms& terms, ir::Type type) {
  Exprs values;
  for (const Term& term : terms) values.push_back(term.value(type));
  return joined_by(ir::Op::Add, values);
}

int64_t Term::count_nodes() const {
  int64_t nodes = 0;
  for (const Expr& factor : factors) nodes += factor.size();
  for (const Expr& guard : guards) nodes += guard.size();
  return nodes;
}

Exprs Model::extents_of(const Node& node) const {
  Exprs extents = node.packing ? node.packing->shape : node.shape;
  for (Expr& extent : extents) extent = with_sizes(extent, sizes);
  return extents;
}

double Model::elements_in(const Exprs& shape) const {
  double elements = 1;
  for (const Expr& extent : shape) elements *= static_cast<double>(universe.typical(extent));
  return elements;
}

Node& Model::add(Node node) {
  index_[node.name] = nodes.size();
  return nodes.emplace_back(std::move(node));
}

std::string Model::fresh_tensor_name(std::string name) {
  while (has(given_names_, name) || std::ranges::count(program.tensors, name, &Tensor::name) > 0) name += '_';
  given_names_.push_back(name);
  return name;
}

double operations_in(const Expr& value) {
  if (value.op() == ir::Op::Load || value.op() == ir::Op::Cast || value.operands().empty()) return 0;
  double operations = 1;
  for (const Expr& operand : value.operands()) operations += operations_in(operand);
  return operations;
}

}  // namespace mlc::stur
