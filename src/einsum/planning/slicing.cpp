#include "einsum/planning/slicing.h"

#include <cmath>
#include <limits>

#include "einsum/layout/labels.h"
#include "einsum/planning/node_operation.h"
#include "einsum/planning/workspace.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

constexpr double kCallCycles = 300;
/// Each label with a smaller last slice doubles the region's kernels.
constexpr int kMostRaggedLabels = 2;
/// Beyond this the job would not end in any useful time, so it is better refused.
constexpr double kMostSlices = 1e12;
/// The search for slices is quadratic in the operations of a region; longer ones get a cruder rule.
constexpr size_t kMostNodesToEstimate = 32;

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

class SliceSearch {
 public:
  SliceSearch(const Tree& tree, Region& region, CostOracle& costs)
      : tree_(tree), region_(region), costs_(costs) {}

  /// Cuts labels, the cheapest first, until no intermediate inside is larger than `most_bytes`. Says whether
  /// that could be done.
  bool shrink_to(int64_t most_bytes) {
    while (region_.nodes.size() > 1) {
      const int largest = *std::ranges::max_element(region_.nodes.begin(), region_.nodes.end() - 1, {},
                                                    [&](int node) { return bytes_of(node); });
      if (bytes_of(largest) <= most_bytes) break;
      if (!cut_cheapest(tree_.nodes[largest].labels, most_bytes)) return false;
    }
    return true;
  }

  double slice_count() const {
    double count = 1;
    for (const Slice& slice : region_.slices)
      count *= static_cast<double>(ceil_div(tree_.extent(slice.label), slice.size));
    return count;
  }

 private:
  int64_t bytes_of(int node) const { return result_bytes(tree_, node, costs_.options().dtype, region_); }

  double excess(int64_t most_bytes) const {
    double total = 0;
    for (const int node : region_.nodes) {
      if (node != region_.top())
        total +=
            std::max(0.0, std::log2(static_cast<double>(bytes_of(node)) / static_cast<double>(most_bytes)));
    }
    return total;
  }

  double cycles() const {
    if (region_.nodes.size() > kMostNodesToEstimate) return slice_count();
    double per_slice = 0;
    for (const int node : region_.nodes) per_slice += costs_.guess(tree_, node, region_) + kCallCycles;
    return slice_count() * per_slice;
  }

  /// At most 1/factor of the present size; one that divides the extent if that is near, or needed.
  int64_t smaller_size(Label label, int64_t factor) const {
    const int64_t extent = tree_.extent(label);
    const int64_t size = ceil_div(region_.sliced_extent(tree_, label), factor);
    const auto ragged = std::ranges::count_if(region_.slices, [&](Slice slice) {
      return slice.label != label && tree_.extent(slice.label) % slice.size != 0;
    });
    for (int64_t even = size; 2 * even > size && size - even < 1024; --even) {
      if (extent % even == 0) return even;
    }
    return ragged < kMostRaggedLabels ? size : 1;
  }

  void set_size(Label label, int64_t size) {
    std::erase_if(region_.slices, [&](Slice slice) { return slice.label == label; });
    region_.slices.push_back({label, size});
  }

  bool cut_cheapest(const Labels& labels, int64_t most_bytes) {
    const std::vector<Slice> before = region_.slices;
    const double cycles_before = cycles();
    const double excess_before = excess(most_bytes);
    const int64_t factor = excess_before > 4.0 * static_cast<double>(region_.nodes.size() - 1) ? 8 : 2;
    std::vector<Slice> best;
    double best_score = std::numeric_limits<double>::infinity();
    for (const Label label : labels) {
      // Threads that take whole slices must not add into the same output.
      if (region_.sliced_extent(tree_, label) == 1 ||
          (region_.slice_per_thread && !contains(tree_.nodes[region_.top()].labels, label)))
        continue;
      set_size(label, smaller_size(label, factor));
      const double added = cycles() / cycles_before - 1;
      const double score = (std::max(added, 0.0) + 1e-3) / (excess_before - excess(most_bytes));
      if (score < best_score && slice_count() <= kMostSlices)
        std::tie(best, best_score) = std::tie(region_.slices, score);
      region_.slices = before;
    }
    if (!best.empty()) region_.slices = best;
    return !best.empty();
  }

  const Tree& tree_;
  Region& region_;
  CostOracle& costs_;
};

void append_unsliced(const Region& region, std::vector<Region>& regions) {
  for (const int node : region.nodes) regions.push_back({{node}});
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
  constexpr double kLeastGain = 0.05;
  const int64_t l2 = costs.machine().caches.l2;
  std::vector<Region> regions;
  for (Region& region : group_large_intermediates(tree, costs.options().dtype, 2 * l2)) {
    region.slice_per_thread = true;
    SliceSearch search(tree, region, costs);
    bool pays =
        region.nodes.size() > 1 && region.nodes.size() <= kMostNodesToEstimate && search.shrink_to(l2 / 4);
    if (pays) {
      double whole = 0;
      double sliced = 0;
      for (const int node : region.nodes) {
        whole += costs.guess(tree, node);
        sliced += search.slice_count() * (costs.guess(tree, node, region) + kCallCycles);
      }
      pays = sliced < (1 - kLeastGain) * whole;
    }
    pays ? regions.push_back(region) : append_unsliced(region, regions);
  }
  return regions;
}

std::vector<Region> slice_for_memory(const Tree& tree, int64_t budget, CostOracle& costs) {
  const DType dtype = costs.options().dtype;
  std::vector<Region> regions = unsliced_regions(tree);
  for (int64_t most_bytes = budget; most_bytes >= kCacheLineBytes; most_bytes = most_bytes * 2 / 3) {
    if (lay_out_workspace(tree, regions, dtype, 1).bytes <= budget) break;
    std::vector<Region> finer = group_large_intermediates(tree, dtype, most_bytes);
    if (!std::ranges::all_of(
            finer, [&](Region& region) { return SliceSearch(tree, region, costs).shrink_to(most_bytes); }))
      break;
    regions = std::move(finer);
  }
  return regions;
}

}  // namespace mlc
