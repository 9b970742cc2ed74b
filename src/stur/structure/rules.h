#pragma once

#include "stur/structure/model.h"

namespace mlc::stur {

/// Turns products into terms of one tensor.
class RuleReader {
 public:
  /// `aliases` names the tensors that are read in place of some inputs.
  RuleReader(Model& model, const Node& node, const std::map<std::string, std::string>& aliases)
      : model_(model), node_(node), aliases_(aliases) {}

  /// A product on variables that lie in `known`, each of which has an extent. The argument of a function
  /// becomes a node of its own if it has sums or comparisons. Refuses a variable that has no bound.
  Term read(const Product& product, const Names& variables, const Region& known);

 private:
  Expr index(const std::string& name) const { return with_sizes(Expr::variable(name), model_.sizes); }
  void add_comparisons(const Product& product, const Names& bounded, Term& term) const;
  void require_bounds(const Product& product, Term& term) const;
  Expr value_of(const Factor& factor, const Names& variables, const Region& known);
  Expr argument_of(const std::vector<Product>& products, const Names& variables, const Region& known);
  Expr extreme_of(const Call& call, const Names& variables, const Region& known);
  /// Adds a node for a part of the rule, and returns its element.
  Expr add_node(Node node, const std::string& suffix, const Region& known);
  bool is_pointwise(const Product& product) const;

  Model& model_;
  const Node& node_;
  const std::map<std::string, std::string>& aliases_;
};

/// Gives the model a node for each tensor, with the terms of its rule, or else its declared structure.
void read_rules(Model& model);

}  // namespace mlc::stur
