#include <algorithm>
#include <utility>

#include "einsum/layout/labels.h"
#include "einsum/layout/passes.h"

namespace mlc {

Tree swap_operands(Tree tree) {
  for (Tree::Node& node : tree.nodes) {
    const auto innermost = std::find_if(node.labels.rbegin(), node.labels.rend(),
                                        [&](Label label) { return tree.extent(label) > 1; });
    if (node.operands.size() != 2 || innermost == node.labels.rend()) continue;
    if (!contains(tree.nodes[node.operands.front()].labels, *innermost)) {
      std::swap(node.operands.front(), node.operands.back());
    }
  }
  return tree;
}

}  // namespace mlc
