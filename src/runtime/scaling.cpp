#include "runtime/scaling.h"

#include <algorithm>

#include "einsum/layout/labels.h"

namespace mlc {
namespace {

/// A diagonal counts once.
Labels without_repeats(const Labels& labels) {
  Labels distinct;
  for (const Label label : labels) {
    if (!contains(distinct, label)) distinct.push_back(label);
  }
  return distinct;
}

/// Of equals the last, so that a copy is chosen rather than its source.
int smallest_node(const Tree& tree) {
  const auto smallest = std::min_element(tree.nodes.rbegin(), tree.nodes.rend(), [&](auto& one, auto& other) {
    return element_count(tree.shape_of(one.labels)) < element_count(tree.shape_of(other.labels));
  });
  return static_cast<int>(tree.nodes.rend() - smallest) - 1;
}

}  // namespace

Tree times_scalar(const Tree& tree) {
  constexpr int kScalar = 0;
  const auto input_count = static_cast<int>(std::ranges::count_if(tree.nodes, &Tree::Node::is_leaf));
  const int scaled = smallest_node(tree);

  Tree result{tree.labels, {{.input = input_count}}};
  std::vector<int> new_numbers;
  const auto last_node = [&] { return static_cast<int>(result.nodes.size()) - 1; };
  for (int number = 0; number < std::ssize(tree.nodes); ++number) {
    Tree::Node& node = result.nodes.emplace_back(tree.nodes[number]);
    for (int& operand : node.operands) operand = new_numbers[operand];
    if (number == scaled && node.operands.size() == 1) {
      node.operands.push_back(kScalar);
    } else if (number == scaled) {
      result.nodes.push_back({.operands = {last_node(), kScalar}, .labels = without_repeats(node.labels)});
    }
    new_numbers.push_back(last_node());
  }
  return result;
}

}  // namespace mlc
