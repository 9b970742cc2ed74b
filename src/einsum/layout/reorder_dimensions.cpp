#include <algorithm>
#include <limits>

#include "einsum/layout/labels.h"
#include "einsum/layout/passes.h"
#include "einsum/planning/node_operation.h"

namespace mlc {
namespace {

/// Comparing layouts takes about as long as this much arithmetic; below it, the natural layout must do.
constexpr double kLeastFlopsForSearch = 1e5;
constexpr double kLeastShareForSearch = 0.002;

class LayoutSearch {
 public:
  LayoutSearch(Tree& tree, CostOracle& costs) : tree_(tree), costs_(costs) {
    for (int node = 0; node < std::ssize(tree.nodes); ++node) {
      flops_.push_back(flops_at(tree, node, costs.options().dtype));
      total_flops_ += flops_.back();
    }
  }

  /// From the result down, since that is the one layout that is given at the top.
  void run() {
    for (int node = static_cast<int>(tree_.nodes.size()) - 1; node >= 0; --node) {
      lay_out_operands_naturally(node);
      for (const int operand : intermediates_of(node)) {
        const double stake = flops_[node] + flops_[operand];
        if (stake >= std::max(kLeastFlopsForSearch, kLeastShareForSearch * total_flops_))
          choose_layout(node, operand);
      }
    }
  }

 private:
  /// The larger first: it has more to gain, and the other can follow its order of the summed labels.
  std::vector<int> intermediates_of(int node) const {
    std::vector<int> operands = tree_.nodes[node].operands;
    std::erase_if(operands, [&](int operand) { return tree_.nodes[operand].is_leaf(); });
    std::ranges::stable_sort(operands, std::greater{},
                             [&](int operand) { return result_bytes(tree_, operand, DType::Float32); });
    return operands;
  }

  void lay_out_operands_naturally(int node) {
    for (const int operand : intermediates_of(node))
      tree_.nodes[operand].labels = natural_layout(tree_, node, operand);
  }

  /// The natural layout, and that layout ending in each group of labels that could fill the producer's lanes.
  std::vector<Labels> candidates(int consumer, int operand) const {
    const Labels natural = natural_layout(tree_, consumer, operand);
    const Labels& kept = tree_.nodes[consumer].labels;
    const std::vector<int>& sources = tree_.nodes[operand].operands;
    std::vector<Labels> layouts = {natural};
    const auto add = [&](const Labels& inner) {
      const Labels layout = ending_in(natural, inner);
      if (std::ranges::find(layouts, layout) == layouts.end()) layouts.push_back(layout);
    };
    const Labels shared = sources.size() == 2
                              ? among(tree_.nodes[sources[0]].labels, tree_.nodes[sources[1]].labels)
                              : Labels();
    for (const int source : sources) {
      const Labels as_stored = among(without(tree_.nodes[source].labels, shared), natural);
      const Labels as_consumed = among(natural, as_stored);
      add(among(as_consumed, kept));
      add(without(as_consumed, kept));
      add(as_consumed);
      if (tree_.nodes[source].is_leaf()) add(as_stored);
    }
    add(shared);
    return layouts;
  }

  void choose_layout(int consumer, int operand) {
    Tree::Node& node = tree_.nodes[consumer];
    const int sibling = node.operands.front() == operand ? node.operands.back() : node.operands.front();
    const bool sibling_follows = sibling != operand && !tree_.nodes[sibling].is_leaf() &&
                                 intermediates_of(consumer).front() == operand;
    const auto apply = [&](const Labels& layout) {
      tree_.nodes[operand].labels = layout;
      if (sibling_follows) tree_.nodes[sibling].labels = natural_layout(tree_, consumer, sibling);
      lay_out_operands_naturally(operand);
    };

    Labels best = tree_.nodes[operand].labels;
    double best_cycles = std::numeric_limits<double>::infinity();
    for (const Labels& layout : candidates(consumer, operand)) {
      apply(layout);
      const double cycles = costs_.guess(tree_, consumer) + costs_.guess(tree_, operand);
      if (cycles < best_cycles) std::tie(best, best_cycles) = std::tie(layout, cycles);
    }
    apply(best);
  }

  Tree& tree_;
  CostOracle& costs_;
  std::vector<double> flops_;
  double total_flops_ = 0;
};

}  // namespace

Tree reorder_dimensions(Tree tree, CostOracle& costs) {
  LayoutSearch(tree, costs).run();
  return tree;
}

}  // namespace mlc
