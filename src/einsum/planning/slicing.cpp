#include "einsum/planning/slicing.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>

#include "einsum/planning/node_operation.h"
#include "einsum/planning/slice_search.h"
#include "einsum/planning/workspace.h"
#include "support/buffer.h"

namespace mlc {
namespace {

using Costs = SliceSearch::Costs;

/// Joins each intermediate of more than `most_bytes` to its consumer.
std::vector<Region> group_large_intermediates(const Tree& tree, DType dtype, int64_t most_bytes) {
  std::vector<int> top_of(tree.nodes.size(), static_cast<int>(tree.nodes.size()) - 1);
  for (size_t node = tree.nodes.size(); node-- > 0;) {
    for (const int operand : tree.nodes[node].operands) {
      top_of[operand] = result_bytes(tree, operand, dtype) > most_bytes ? top_of[node] : operand;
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
    for (size_t index = 0; group.slices.empty() && index < group.nodes.size(); ++index)
      regions.push_back({{group.nodes[index]}});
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
  return search.shrink_to(costs.machine().caches.l2 / 4) && guess.cycles() < (1 - kLeastGain) * whole;
}

/// The sizes above which intermediates might be sliced, largest first: that of each intermediate that could
/// be kept whole, as far as that is worth a try, and then ever smaller ones.
std::vector<int64_t> thresholds(const Tree& tree, DType dtype, int64_t budget) {
  constexpr size_t kMostSizes = 8;
  std::vector<int64_t> sizes;
  for (int node = 0; node + 1 < std::ssize(tree.nodes); ++node) {
    const int64_t bytes = result_bytes(tree, node, dtype);
    if (!tree.nodes[node].is_leaf() && bytes <= budget) sizes.push_back(bytes);
  }
  std::ranges::sort(sizes, std::greater{});
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  sizes.resize(std::min(sizes.size(), kMostSizes));
  for (int64_t bytes = (sizes.empty() ? budget : sizes.back()) / 4; bytes >= kCacheLineBytes; bytes /= 4)
    sizes.push_back(bytes);
  return sizes;
}

/// Slices the regions until they fit, and returns their cycles; nothing if they cannot.
std::optional<double> fit(const Tree& tree, std::vector<Region>& regions, int64_t budget, CostOracle& costs) {
  // Slices far below the budget free too little more to matter.
  const int64_t least = std::max<int64_t>(budget / 64, kCacheLineBytes);
  for (int64_t most_bytes = budget; most_bytes >= least; most_bytes = most_bytes * 2 / 3) {
    double cycles = 0;
    for (Region& region : regions) {
      SliceSearch search(tree, region, costs, Costs::Rough);
      if (!search.shrink_to(most_bytes)) return std::nullopt;
      cycles += search.cycles();
    }
    std::vector<Region> final_regions = separate_unsliced(regions);
    if (lay_out_workspace(tree, final_regions, costs.options().dtype, 1).bytes > budget) continue;
    regions = std::move(final_regions);
    return cycles;
  }
  return std::nullopt;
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
      group_large_intermediates(tree, costs.options().dtype, 2 * costs.machine().caches.l2);
  for (Region& region : regions) {
    if (!gains_from_cache_slices(tree, region, costs)) region.slices.clear();
  }
  return separate_unsliced(regions);
}

std::vector<Region> slice_for_memory(const Tree& tree, int64_t budget, CostOracle& costs) {
  std::vector<Region> best = unsliced_regions(tree);
  std::optional<double> best_cycles;
  for (const int64_t threshold : thresholds(tree, costs.options().dtype, budget)) {
    std::vector<Region> regions = group_large_intermediates(tree, costs.options().dtype, threshold);

    const std::optional<double> cycles = fit(tree, regions, budget, costs);
    if (!cycles) continue;
    // Larger regions repeat more work, so once they get dearer, they stay so.
    if (best_cycles && *cycles > 2 * *best_cycles) break;
    if (!best_cycles || *cycles < *best_cycles) std::tie(best, best_cycles) = std::tie(regions, cycles);
  }
  return best;
}

}  // namespace mlc
