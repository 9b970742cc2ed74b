#include "einsum/constants.h"

#include <algorithm>

namespace mlc {

Tree mark_constants(Tree tree, const CompileOptions& options) {
  const auto is_constant = [&](int operand) { return tree.nodes[operand].is_constant; };
  for (Tree::Node& node : tree.nodes) {
    node.is_constant = node.is_leaf() ? options.input(node.input).is_constant
                                      : std::ranges::all_of(node.operands, is_constant);
  }
  return tree;
}

std::vector<bool> prepared_nodes(const Tree& tree) {
  std::vector<bool> is_prepared(tree.nodes.size());
  for (const Tree::Node& node : tree.nodes) {
    for (const int operand : node.operands) {
      is_prepared[operand] =
          !node.is_constant && tree.nodes[operand].is_constant && !tree.nodes[operand].is_leaf();
    }
  }
  return is_prepared;
}

}  // namespace mlc
