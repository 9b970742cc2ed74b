// Simulated annealing on the contraction tree. The one move regroups (a b) c into (a c) b, which changes a
// single intermediate and the costs of two steps, and by which any tree can reach any other.

#include <algorithm>
#include <array>
#include <cmath>

#include "einsum/search/cost.h"
#include "einsum/search/search.h"

namespace mlc {
namespace {

/// At first, a move may make its two steps dearer by up to this many times their cost. In the end, by
/// nothing.
constexpr double kFirstTemperature = 1.5;

class Annealer {
 public:
  Annealer(const Network& network, const Order& order) : network_(network) {
    for (const Legs& operand : network.operands) nodes_.push_back({.legs = operand});
    for (const auto& [left, right] : order) {
      Node node = {.operands = {left, right}};
      node.seconds = step_seconds(network.multiply(nodes_[left].legs, nodes_[right].legs, node.legs));
      nodes_.push_back(std::move(node));
    }
  }

  void sweep(double temperature, Random& random) {
    for (size_t node = network_.operands.size(); node < nodes_.size(); ++node) {
      offer_regrouping(nodes_[node], temperature, random);
    }
  }

  Order order() const {
    // As the walk goes down from the root, it numbers the products from the last one back.
    Order order(nodes_.size() - network_.operands.size());
    std::vector<int> made_by_step(order.size());
    int unlisted = static_cast<int>(order.size());
    const auto number = [&](int node) {
      if (is_operand(node)) return node;
      made_by_step[--unlisted] = node;
      return network_.operand_count() + unlisted;
    };
    number(static_cast<int>(nodes_.size()) - 1);
    for (size_t step = order.size(); step-- > 0;) {
      const auto [left, right] = nodes_[made_by_step[step]].operands;
      order[step] = {number(left), number(right)};
    }
    return order;
  }

 private:
  struct Node {
    std::array<int, 2> operands{};
    Legs legs;
    double seconds = 0;
  };

  bool is_operand(int node) const { return node < network_.operand_count(); }

  void offer_regrouping(Node& outer, double temperature, Random& random) {
    const uint64_t choice = random.bits();
    size_t side = choice & 1;
    if (is_operand(outer.operands[side])) side = 1 - side;
    if (is_operand(outer.operands[side])) return;
    Node& inner = nodes_[outer.operands[side]];
    const size_t inner_side = choice >> 1 & 1;
    const int staying = inner.operands[inner_side];
    int& leaving = inner.operands[1 - inner_side];
    int& entering = outer.operands[1 - side];

    const double allowed =
        (inner.seconds + outer.seconds) * (1 - temperature * std::log(1 - random.fraction()));
    const double inner_seconds =
        step_seconds(network_.multiply(nodes_[staying].legs, nodes_[entering].legs, inner_legs_));
    if (inner_seconds > allowed) return;
    const double outer_seconds =
        step_seconds(network_.multiply(inner_legs_, nodes_[leaving].legs, outer_legs_));
    if (inner_seconds + outer_seconds > allowed) return;

    std::swap(leaving, entering);
    inner.legs.swap(inner_legs_);
    inner.seconds = inner_seconds;
    outer.seconds = outer_seconds;
  }

  const Network& network_;
  /// The operands, then the products. The last is the root; moves leave the others in no particular order.
  std::vector<Node> nodes_;
  Legs inner_legs_;
  Legs outer_legs_;
};

}  // namespace

Order annealed_order(const Network& network, const Order& start, int64_t sweeps, Random& random) {
  Annealer annealer(network, start);
  for (int64_t left = sweeps; left-- > 0;) {
    const double share_left = static_cast<double>(left) / static_cast<double>(sweeps);
    annealer.sweep(kFirstTemperature * share_left * share_left, random);
  }
  return annealer.order();
}

}  // namespace mlc
