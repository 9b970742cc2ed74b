#include "einsum/layout/labels.h"

namespace mlc {

Labels natural_layout(const Tree& tree, int consumer, int operand) {
  const Tree::Node& operation = tree.nodes[consumer];
  const Labels own = among(tree.nodes[operand].labels, tree.nodes[operand].labels);
  const int sibling =
      operation.operands.front() == operand ? operation.operands.back() : operation.operands.front();
  const Labels& other = tree.nodes[sibling].labels;

  const Labels kept = among(operation.labels, own);
  Labels lanes;
  for (auto label = operation.labels.rbegin(); label != operation.labels.rend(); ++label) {
    if (tree.extent(*label) == 1) continue;
    if (!contains(own, *label) ||
        (!lanes.empty() && contains(other, *label) != contains(other, lanes.front()))) {
      break;
    }
    lanes.insert(lanes.begin(), *label);
  }
  Labels order = own;
  for (const Labels& inner : {among(kept, other), without(kept, other), without(other, kept), lanes}) {
    order = ending_in(order, inner);
  }
  return order;
}

}  // namespace mlc
