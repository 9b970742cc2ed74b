// Decides which intermediates exist only in slices. Each of those joins the operation that makes it to the
// one that reads it, so the tree falls into regions (region.h), and slice_search.h then cuts the labels of
// each. For the cache, a region is sliced only if the model finds that faster; for memory, several thresholds
// of size are tried.

#include "einsum/planning/slicing.h"

#include <algorithm>

#include <limits>
#include <utility>

#include "einsum/constants.h"
#include "einsum/planning/node_operation.h"
#include "einsum/planning/slice_search.h"
#include "einsum/planning/workspace.h"
#include "support/buffer.h"

namespace mlc {
namespace {

using Costs = SliceSearch::Costs;

constexpr double kNever = std::numeric_limits<double>::infinity();

/// For each node, whether it exists only in slices.
using Inside = std::vector<bool>;

Inside larger_than(const Tree& tree, DType dtype, int64_t bytes) {
  Inside inside(tree.nodes.size());
  const std::vector<bool> is_prepared = prepared_nodes(tree);
  for (int node = 0; node + 1 < std::ssize(tree.nodes); ++node) {
    inside[node] =
        !tree.nodes[node].is_leaf() && !is_prepared[node] && result_bytes(tree, node, dtype) > bytes;
  }
  return inside;
}

/// Joins each of those intermediates to its consumer.
std::vector<Region> group(const Tree& tree, const Inside& inside) {
  std::vector<int> top_of(tree.nodes.size(), static_cast<int>(tree.nodes.size()) - 1);
  for (size_t node = tree.nodes.size(); node-- > 0;) {
    for (const int operand : tree.nodes[node].operands) {
      top_of[operand] = inside[operand] ? top_of[node] : operand;
    }
  }
  std::vector<Region> regions(tree.nodes.size());
  for (int node = 0; node < std::ssize(tree.nodes); ++node) {
    if (!tree.nodes[node].is_leaf()) regions[top_of[node]].nodes.push_back(node);
  }
  std::erase_if(regions, [](const Region& region) { return region.nodes.empty(); });
  return regions;
}

/// A group that got no slices falls apart into its operations.
std::vector<Region> separate_unsliced(const std::vector<Region>& groups) {
  std::vector<Region> regions;
  for (const Region& group : groups) {
    if (!group.slices.empty()) regions.push_back(group);
    for (size_t index = 0; group.slices.empty() && index < group.nodes.size(); ++index) {
      regions.push_back({{group.nodes[index]}});
    }
  }
  return regions;
}

/// Whether slices that fit L2 make the region faster. If so, it is left with them.
bool gains_from_cache_slices(const Tree& tree, Region& region, CostOracle& costs) {
  constexpr double kLeastGain = 0.05;
  constexpr size_t kMostNodes = 32;
  if (region.nodes.size() == 1 || region.nodes.size() > kMostNodes) return false;
  const SliceSearch guess(tree, region, costs, Costs::Guessed);
  SliceSearch search(tree, region, costs, Costs::Rough);
  const double whole = guess.cycles();
  region.slice_per_thread = true;
  return search.shrink_to(costs.machine().caches().l2 / 4) && guess.cycles() < (1 - kLeastGain) * whole;
}

struct Slicing {
  std::vector<Region> regions;
  double cycles = kNever;
};

/// Slices until the intermediates fit, if they can.
Slicing fit(const Tree& tree, const Inside& inside, int64_t budget, CostOracle& costs) {
  std::vector<Region> groups = group(tree, inside);
  for (int64_t most_bytes = budget; most_bytes >= kCacheLineBytes; most_bytes = most_bytes * 2 / 3) {
    Slicing slicing{.cycles = 0};
    for (Region& region : groups) {
      SliceSearch search(tree, region, costs, Costs::Rough);
      if (!search.shrink_to(most_bytes)) return {};
      slicing.cycles += search.cycles();
    }
    slicing.regions = separate_unsliced(groups);
    if (lay_out_workspace(tree, slicing.regions, costs.options().dtype, 1).bytes <= budget) return slicing;
    // If the whole tensors alone are too much, smaller slices cannot help.
    if (lay_out_workspace(tree, groups, costs.options().dtype, 0).bytes > budget) break;
  }
  return {};
}

/// Keeping an intermediate whole after all cuts its region in two, which may spare both parts repeated work.
Slicing fit_with_cuts(const Tree& tree, Inside inside, int64_t budget, CostOracle& costs) {
  constexpr int kMostTries = 8;
  Slicing best = fit(tree, inside, budget, costs);
  int tries = best.cycles < kNever ? kMostTries : 0;
  for (int node = static_cast<int>(inside.size()) - 1; node >= 0 && tries > 0; --node) {
    if (!inside[node] || result_bytes(tree, node, costs.options().dtype) > budget) continue;
    --tries;
    inside[node] = false;
    Slicing cut = fit(tree, inside, budget, costs);
    inside[node] = cut.cycles >= best.cycles;
    if (!inside[node]) best = std::move(cut);
  }
  return best;
}

}  // namespace

std::vector<Region> unsliced_regions(const Tree& tree) {
  std::vector<Region> regions;
  for (int node = 0; node < std::ssize(tree.nodes); ++node) {
    if (!tree.nodes[node].is_leaf()) regions.push_back({{node}});
  }
  return regions;
}

std::vector<Region> slice_for_cache(const Tree& tree, CostOracle& costs) {
  std::vector<Region> regions =
      group(tree, larger_than(tree, costs.options().dtype, 2 * costs.machine().caches().l2));
  for (Region& region : regions) {
    if (!gains_from_cache_slices(tree, region, costs)) region.slices.clear();
  }
  return separate_unsliced(regions);
}

std::vector<Region> slice_for_memory(const Tree& tree, int64_t budget, CostOracle& costs) {
  // The first choice that fits may leave room only for tiny slices, so the next ones get a try too.
  constexpr int kChoicesThatFit = 3;
  Slicing best{unsliced_regions(tree)};
  Inside last;
  int fitting = 0;
  for (int64_t bytes = budget; bytes >= kCacheLineBytes && fitting < kChoicesThatFit; bytes /= 2) {
    const Inside inside = larger_than(tree, costs.options().dtype, bytes);
    if (std::exchange(last, inside) == inside) continue;
    Slicing slicing = fit_with_cuts(tree, inside, budget, costs);
    fitting += slicing.cycles < kNever ? 1 : 0;
    if (slicing.cycles < best.cycles) best = std::move(slicing);
  }
  return best.regions;
}

}  // namespace mlc
