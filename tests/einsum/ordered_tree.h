#pragma once

#include <algorithm>
#include <set>
#include <string>

#include "einsum/tree.h"

namespace mlc {

/// Which of order_contractions' promises `ordered` breaks; empty if none.
inline std::string broken_promise(const Tree& written, const Tree& ordered) {
  if (ordered.root().is_leaf() || ordered.root().labels != written.root().labels) return "the result is kept";
  std::vector<int> uses(ordered.nodes.size());
  std::set<Label> summed;
  for (const Tree::Node& node : ordered.nodes) {
    if (node.operands.size() > 2) return "an operation has at most two operands";
    std::multiset<Label> available;
    for (const int operand : node.operands) {
      if (&ordered.nodes[operand] >= &node) return "operands come first";
      ++uses[operand];
      available.merge(
          std::set<Label>(ordered.nodes[operand].labels.begin(), ordered.nodes[operand].labels.end()));
    }
    for (const Label label : node.labels) {
      if (!node.is_leaf() && available.erase(label) == 0)
        return "a result's labels are its operands', once each";
    }
    for (const Label label : std::set<Label>(available.begin(), available.end())) {
      if (ordered.extent(label) == 1) continue;
      if (available.count(label) != node.operands.size()) return "a summed label is in both operands";
      if (!summed.insert(label).second) return "a label is summed once";
    }
  }
  if (std::ranges::count(uses, 1) + 1 != std::ssize(uses)) return "each node but the root is used once";
  const auto leaves = [](const Tree& tree) {
    return std::ranges::count_if(tree.nodes, &Tree::Node::is_leaf);
  };
  return leaves(ordered) == leaves(written) ? "" : "each input is kept";
}

}  // namespace mlc
