// A greedy search. It takes the largest intermediate of the region that is still too large, and cuts the
// slice of whichever of its labels adds the fewest cycles for the excess that it removes. Cycles are added
// where an operation lacks the label, and so is repeated for each slice, or where rows get short.

#include "einsum/planning/slice_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "einsum/layout/labels.h"
#include "einsum/planning/node_operation.h"
#include "op/model/rough.h"
#include "support/arithmetic.h"

namespace mlc {
namespace {

/// Each label with a smaller last slice doubles the region's kernels.
constexpr int kMostRaggedLabels = 2;
/// Beyond this the job would not end in any useful time, so it is better refused.
constexpr double kMostSlices = 1e12;

}  // namespace

bool SliceSearch::shrink_to(int64_t most_bytes) {
  while (region_.nodes.size() > 1) {
    const int largest = *std::ranges::max_element(region_.nodes.begin(), region_.nodes.end() - 1, {},
                                                  [&](int node) { return bytes_of(node); });
    if (bytes_of(largest) <= most_bytes) break;
    if (!cut_cheapest(tree_.nodes[largest].labels, most_bytes)) return false;
  }
  return true;
}

double SliceSearch::cycles() const {
  const Machine& machine = oracle_.machine();
  double per_slice = 0;
  for (const int node : region_.nodes) {
    per_slice += machine.prices().slice;
    per_slice +=
        costs_ == Costs::Guessed
            ? oracle_.guess(tree_, node, region_)
            : rough_cycles(fuse_axes(operation_at(tree_, node, oracle_.options(), region_).op), machine);
  }
  return slice_count() * per_slice;
}

int64_t SliceSearch::bytes_of(int node) const {
  return result_bytes(tree_, node, oracle_.options().dtype, region_);
}

double SliceSearch::slice_count() const {
  double count = 1;
  for (const Slice& slice : region_.slices) {
    count *= static_cast<double>(ceil_div(tree_.extent(slice.label), slice.size));
  }
  return count;
}

/// By how many powers of two the intermediates are too large, in all.
double SliceSearch::excess(int64_t most_bytes) const {
  double total = 0;
  for (const int node : region_.nodes) {
    if (node != region_.top()) {
      total +=
          std::max(0.0, std::log2(static_cast<double>(bytes_of(node)) / static_cast<double>(most_bytes)));
    }
  }
  return total;
}

/// At most 1/factor of the present size; one that divides the extent if that is near, or needed.
int64_t SliceSearch::smaller_size(Label label, int64_t factor) const {
  const int64_t extent = tree_.extent(label);
  const int64_t size = ceil_div(region_.sliced_extent(tree_, label), factor);
  for (int64_t even = size; 2 * even >= size && even > 0 && size - even < 1024; --even) {
    if (extent % even == 0) return even;
  }
  const auto is_ragged = [&](Slice slice) {
    return slice.label != label && tree_.extent(slice.label) % slice.size != 0;
  };
  return std::ranges::count_if(region_.slices, is_ragged) < kMostRaggedLabels ? size : 1;
}

bool SliceSearch::cut_cheapest(const Labels& labels, int64_t most_bytes) {
  const std::vector<Slice> before = region_.slices;
  const double cycles_before = cycles();
  const double excess_before = excess(most_bytes);
  const int64_t factor = excess_before > 4.0 * static_cast<double>(region_.nodes.size() - 1) ? 8 : 2;
  std::vector<Slice> best;
  double best_score = std::numeric_limits<double>::infinity();
  // Threads that take whole slices must not add into the same output, and a narrow one is rounded only once.
  const bool rounds = is_narrow_type(oracle_.options().dtype) && &tree_.nodes[region_.top()] == &tree_.root();
  const bool may_cut_sums = !region_.slice_per_thread && !rounds;
  for (const Label label : labels) {
    const bool is_summed = !contains(tree_.nodes[region_.top()].labels, label);
    if (region_.sliced_extent(tree_, label) == 1 || (is_summed && !may_cut_sums)) continue;
    const Slice finer{label, smaller_size(label, factor)};
    std::erase_if(region_.slices, [&](Slice slice) { return slice.label == label; });
    region_.slices.push_back(finer);
    const double score =
        (std::max(cycles() / cycles_before - 1, 0.0) + 1e-3) / (excess_before - excess(most_bytes));
    if (score < best_score && slice_count() <= kMostSlices) {
      std::tie(best, best_score) = std::tie(region_.slices, score);
    }
    region_.slices = before;
  }
  if (!best.empty()) region_.slices = best;
  return !best.empty();
}

}  // namespace mlc
