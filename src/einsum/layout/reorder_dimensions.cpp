#include <algorithm>
#include <numeric>

#include "einsum/layout/labels.h"
#include "einsum/layout/passes.h"
#include "einsum/planning/node_operation.h"
#include "op/model/rough.h"

namespace mlc {
namespace {

/// Work is counted in rough cycles. With less at stake than it takes to compare layouts, or than would be
/// noticed, the natural layout must do.
constexpr double kLeastWorkForGuesses = 7e3;
constexpr double kLeastShareForGuesses = 0.02;
/// With this much at stake, the best guesses are planned in full.
constexpr double kLeastWorkForPlans = 2.4e7;
constexpr double kLeastShareForPlans = 0.4;
constexpr size_t kPlannedLayouts = 2;
constexpr double kSlackOfGuesses = 1.1;

class LayoutSearch {
 public:
  LayoutSearch(Tree& tree, CostOracle& costs) : tree_(tree), costs_(costs) {
    const DType dtype = costs.options().dtype;
    const Rates rates = rates_of(costs.machine(), dtype);
    for (int node = 0; node < std::ssize(tree.nodes); ++node) {
      const auto elements = static_cast<double>(element_count(tree.shape_of(tree.nodes[node].labels)));
      const double multiply_adds = flops_at(tree, node, dtype) / (is_complex(dtype) ? 8 : 2);
      moving_.push_back(elements * rates.distant_element);
      work_.push_back(multiply_adds * rates.multiply_add + moving_.back());
    }
    total_work_ = std::accumulate(work_.begin(), work_.end(), 0.0);
  }

  /// From the result down, since that is the one layout that is given.
  void run() {
    for (int node = static_cast<int>(tree_.nodes.size()) - 1; node >= 0; --node) {
      lay_out_operands_naturally(node);
      for (const int operand : intermediates_of(node)) {
        if (is_at_stake(work_[node] + work_[operand], kLeastWorkForGuesses, kLeastShareForGuesses)) {
          choose_layout(node, operand);
        }
      }
    }
  }

 private:
  struct Candidate {
    Labels layout;
    double cycles = 0;
  };

  bool is_at_stake(double work, double least, double least_share) const {
    return work >= std::max(least, least_share * total_work_);
  }

  /// The larger first: it has more to gain, and the other can follow its order of the summed labels.
  std::vector<int> intermediates_of(int node) const {
    std::vector<int> operands = tree_.nodes[node].operands;
    std::erase_if(operands, [&](int operand) { return tree_.nodes[operand].is_leaf(); });
    std::ranges::stable_sort(operands, std::greater{}, [&](int operand) { return moving_[operand]; });
    return operands;
  }

  void lay_out_operands_naturally(int node) {
    for (const int operand : intermediates_of(node)) {
      tree_.nodes[operand].labels = natural_layout(tree_, node, operand);
    }
  }

  /// The natural layout, and that layout ending in each group of labels that could fill the producer's lanes.
  std::vector<Candidate> candidates(int consumer, int operand) const {
    const Labels natural = natural_layout(tree_, consumer, operand);
    const Labels summed = without(natural, tree_.nodes[consumer].labels);
    const std::vector<int>& sources = tree_.nodes[operand].operands;
    const Labels shared = sources.size() == 2
                              ? among(tree_.nodes[sources[0]].labels, tree_.nodes[sources[1]].labels)
                              : Labels();

    std::vector<Candidate> found;
    const auto add = [&](const Labels& inner) {
      const Labels layout = ending_in(natural, inner);
      if (std::ranges::find(found, layout, &Candidate::layout) == found.end()) found.push_back({layout});
    };
    add({});
    add(shared);
    for (const int source : sources) {
      const Labels as_stored = among(without(tree_.nodes[source].labels, shared), natural);
      const Labels as_consumed = among(natural, as_stored);
      add(without(as_consumed, summed));
      if (!among(summed, as_consumed).empty()) add(ending_in(summed, as_consumed));
      add(as_consumed);
      if (tree_.nodes[source].is_leaf()) add(as_stored);
    }
    return found;
  }

  /// Sets a layout, and lets those that are still open follow it.
  void apply(int consumer, int operand, const Labels& layout) {
    tree_.nodes[operand].labels = layout;
    const int last = intermediates_of(consumer).back();
    if (last != operand) tree_.nodes[last].labels = natural_layout(tree_, consumer, last);
    lay_out_operands_naturally(operand);
  }

  void choose_layout(int consumer, int operand) {
    std::vector<Candidate> field = candidates(consumer, operand);
    const auto rank_by = [&](auto cost) {
      if (field.size() == 1) return;
      for (Candidate& candidate : field) {
        apply(consumer, operand, candidate.layout);
        candidate.cycles = (costs_.*cost)(tree_, consumer, {}) + (costs_.*cost)(tree_, operand, {});
      }
      std::ranges::stable_sort(field, {}, &Candidate::cycles);
    };
    rank_by(&CostOracle::guess);
    // A small operand cannot slow a large consumer by much.
    const double own_work = std::min(work_[consumer], 64 * moving_[operand]) + work_[operand];
    if (is_at_stake(own_work, kLeastWorkForPlans, kLeastShareForPlans)) {
      const double hopeless = kSlackOfGuesses * field.front().cycles;
      field.resize(std::min(field.size(), kPlannedLayouts));
      std::erase_if(field, [&](const Candidate& candidate) { return candidate.cycles > hopeless; });
      rank_by(&CostOracle::planned);
    }
    apply(consumer, operand, field.front().layout);
  }

  Tree& tree_;
  CostOracle& costs_;
  /// For each node: the cycles to move its result, and with its arithmetic.
  std::vector<double> moving_;
  std::vector<double> work_;
  double total_work_ = 0;
};

}  // namespace

Tree reorder_dimensions(Tree tree, CostOracle& costs) {
  LayoutSearch(tree, costs).run();
  return tree;
}

}  // namespace mlc
