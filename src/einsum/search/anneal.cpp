// Simulated annealing on the contraction tree. The one move regroups (a b) c into (a c) b, which changes a
// single intermediate and the costs of two steps, and by which any tree can reach any other.

#include <algorithm>
#include <array>
#include <cmath>

#include "einsum/limits.h"
#include "einsum/search/cost.h"
#include "einsum/search/depth_first.h"
#include "einsum/search/search.h"

namespace mlc {
namespace {

/// The share of their cost by which a move may typically make its two steps dearer. It falls to nothing, and
/// a short run starts cooler, having no time to recover from more.
double temperature_at(int64_t sweeps_left, int64_t sweeps) {
  constexpr double kSweepsForFullHeat = 100;
  const double first = std::min(1.0, static_cast<double>(sweeps) / kSweepsForFullHeat);
  const double share_left = static_cast<double>(sweeps_left) / static_cast<double>(sweeps);
  return first * share_left * share_left;
}

class Annealer {
 public:
  Annealer(const Network& network, const Order& order) : network_(network) {
    for (const Legs& operand : network.operands) nodes_.push_back({.legs = operand});
    for (const auto& [left, right] : order) {
      Node node = {.operands = {left, right}};
      node.seconds =
          step_seconds(network.multiply(nodes_[left].legs, nodes_[right].legs, node.legs), network.rates);
      nodes_.push_back(std::move(node));
    }
  }

  void sweep(double temperature, Random& random) {
    for (size_t node = network_.operands.size(); node < nodes_.size(); ++node) {
      offer_regrouping(nodes_[node], temperature, random);
    }
  }

  Order order() const {
    return list_depth_first(network_.operand_count(), static_cast<int>(nodes_.size()) - 1, [&](int product) {
      return std::pair(nodes_[product].operands[0], nodes_[product].operands[1]);
    });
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
    const double inner_seconds = step_seconds(
        network_.multiply(nodes_[staying].legs, nodes_[entering].legs, inner_legs_), network_.rates);
    if (inner_seconds > allowed || inner_legs_.size() > kMaxRank) return;
    const double outer_seconds =
        step_seconds(network_.multiply(inner_legs_, nodes_[leaving].legs, outer_legs_), network_.rates);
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
  for (int64_t left = sweeps; left-- > 0;) annealer.sweep(temperature_at(left, sweeps), random);
  return annealer.order();
}

}  // namespace mlc
