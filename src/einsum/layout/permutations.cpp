#include <algorithm>

#include "einsum/layout/labels.h"
#include "einsum/layout/passes.h"
#include "einsum/planning/node_operation.h"
#include "op/roles.h"
#include "support/arithmetic.h"

namespace mlc {
namespace {

/// Below this many uses of each element, a block is packed about once and a copy cannot win.
constexpr double kLeastReuse = 512;
constexpr double kLeastGain = 0.03;
/// Smaller operations are not worth planning twice.
constexpr double kLeastFlops = 1e8;

bool only_permutes(const Tree& tree, const Tree::Node& node) {
  if (node.operands.size() != 1) return false;
  return std::ranges::all_of(tree.nodes[node.operands.front()].labels, [&](Label label) {
    return tree.extent(label) == 1 || contains(node.labels, label);
  });
}

int append(Tree& tree, Tree::Node node, const std::vector<int>& new_numbers) {
  for (int& operand : node.operands) operand = new_numbers[operand];
  tree.nodes.push_back(std::move(node));
  return static_cast<int>(tree.nodes.size()) - 1;
}

/// Whether an input is used so often, and lies in such short rows, that a copy might pay.
bool is_awkward(const Tree& tree, int node, Operand input, const CostOracle& costs) {
  if (flops_at(tree, node, costs.options().dtype) < kLeastFlops) return false;
  const Operation op = fuse_axes(operation_at(tree, node, costs.options()).op);
  const AxisList order = op.memory_order(input);
  if (order.empty() || op.elements(kC) * op.terms() < kLeastReuse * op.elements(input)) return false;
  const Axis& row = op.axes[order.front()];
  return row.strides[input] != 1 || row.extent * op.types.bytes(input) < 2 * kChunkBytes;
}

/// The cycles with the operand copied into `layout` first, from a tree of just those operations.
double cycles_with_copy(const Tree& tree, int node, int operand, const Labels& layout, CostOracle& costs) {
  Tree trial{tree.labels, {tree.nodes[operand], {{0}, layout}}};
  Tree::Node operation = tree.nodes[node];
  for (int& each : operation.operands) {
    if (each != operand) trial.nodes.push_back(tree.nodes[each]);
    each = each == operand ? 1 : 2;
  }
  trial.nodes.push_back(operation);
  if (&tree.nodes[node] != &tree.root()) trial.nodes.emplace_back();
  return costs.planned(trial, 1) + costs.planned(trial, 3);
}

}  // namespace

Tree drop_permutations(const Tree& tree) {
  Tree result{tree.labels, {}};
  std::vector<int> numbers(tree.nodes.size());
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Tree::Node& node = tree.nodes[index];
    const bool is_root = &node == &tree.root();
    if (!only_permutes(tree, node) || (is_root && result.nodes[numbers[node.operands.front()]].is_leaf())) {
      numbers[index] = append(result, node, numbers);
      continue;
    }
    numbers[index] = numbers[node.operands.front()];
    if (is_root) result.nodes[numbers[index]].labels = node.labels;
  }
  return result;
}

Tree insert_permutations(const Tree& tree, CostOracle& costs) {
  Tree result{tree.labels, {}};
  std::vector<int> numbers(tree.nodes.size());
  for (int index = 0; index < std::ssize(tree.nodes); ++index) {
    const Tree::Node& node = tree.nodes[index];
    for (size_t place = 0; place < 2 && node.operands.size() == 2; ++place) {
      const int operand = node.operands[place];
      // A constant is packed only once anyway.
      if (tree.nodes[operand].is_constant) continue;
      if (!tree.nodes[operand].is_leaf() || !is_awkward(tree, index, kOperands[place], costs)) continue;
      const Labels layout = natural_layout(tree, index, operand);
      if (cycles_with_copy(tree, index, operand, layout, costs) <
          (1 - kLeastGain) * costs.planned(tree, index)) {
        numbers[operand] = append(result, {{operand}, layout}, numbers);
      }
    }
    numbers[index] = append(result, node, numbers);
  }
  return result;
}

Tree round_apart(Tree tree, const CompileOptions& options) {
  // With this many, the copy adds little.
  constexpr double kLeastTerms = 1024;
  const auto root = static_cast<int>(tree.nodes.size()) - 1;
  const bool has_room =
      result_bytes(tree, root, options.dtype) <= options.memory_limit.value_or(kMaxSize) / 2;
  if (!has_room || flops_at(tree, root, options.dtype) < kLeastFlops) return tree;
  const Roles roles(operation_at(tree, root, options).op, {});
  return roles.is_narrow || roles.terms < kLeastTerms ? tree : with_copy_of_result(std::move(tree));
}

}  // namespace mlc
