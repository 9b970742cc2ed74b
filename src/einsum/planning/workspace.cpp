// Goes through the regions in the order in which they run, and takes and gives back memory as an allocator
// would, but at compile time. A region's slices are laid out in memory of their own, which is then taken
// once for each thread.

#include "einsum/planning/workspace.h"

#include <algorithm>
#include <array>
#include <map>

#include "einsum/constants.h"
#include "einsum/planning/node_operation.h"
#include "support/arena.h"
#include "support/arithmetic.h"
#include "support/buffer.h"
#include "support/failure.h"

namespace mlc {
namespace {

/// Gives the bytes of one slice. Slices are often as large as memory allows, so they must leave no gaps: a
/// step reads at one end of their memory and writes at the other, and each end works like a stack.
int64_t lay_out_slices(const Tree& tree, const Region& region, DType dtype, std::vector<int64_t>& offsets) {
  if (region.nodes.size() == 1) return 0;
  std::map<int, bool> is_at_end = {{region.top(), true}};
  for (auto node = region.nodes.rbegin(); node != region.nodes.rend(); ++node) {
    for (const int operand : tree.nodes[*node].operands) is_at_end[operand] = !is_at_end[*node];
  }
  std::array<Arena, 2> ends;
  int64_t bytes = 0;
  const auto end_of = [&](int node) -> Arena& { return ends[is_at_end[node] ? 1 : 0]; };
  const auto take = [&](int node) {
    offsets[node] = end_of(node).take(result_bytes(tree, node, dtype, region));
    bytes = std::max(bytes, checked_add(ends[0].end(), ends[1].end()));
  };
  // The levels of a sum last from one slice to the next.
  const auto is_level = [&](int node) { return node > region.top() - region.sum_levels; };
  for (int node = region.top() - 1; is_level(node); --node) take(node);
  for (const int node : region.nodes) {
    if (node == region.top() || is_level(node)) break;
    take(node);
    for (const int operand : tree.nodes[node].operands) {
      if (region.has(operand)) end_of(operand).give_back(offsets[operand]);
    }
  }
  for (const int node : region.nodes) {
    if (node != region.top() && is_at_end[node])
      offsets[node] = bytes - offsets[node] - in_whole_lines(result_bytes(tree, node, dtype, region));
  }
  return bytes;
}

}  // namespace

WorkspaceLayout lay_out_workspace(const Tree& tree, const std::vector<Region>& regions, DType dtype,
                                  int threads) {
  WorkspaceLayout layout{std::vector<int64_t>(tree.nodes.size())};
  Arena shared;
  Arena prepared;
  const std::vector<bool> is_prepared = prepared_nodes(tree);
  for (const Region& region : regions) {
    if (&tree.nodes[region.top()] != &tree.root()) {
      layout.offsets[region.top()] =
          (is_prepared[region.top()] ? prepared : shared).take(result_bytes(tree, region.top(), dtype));
    }

    const int64_t slice_bytes =
        layout.slice_bytes.emplace_back(lay_out_slices(tree, region, dtype, layout.offsets));
    layout.slice_offsets.push_back(0);
    if (slice_bytes > 0) {
      layout.slice_offsets.back() = shared.take(
          checked_multiply(slice_bytes, region.slice_per_thread ? threads : std::min(threads, 1)));
      shared.give_back(layout.slice_offsets.back());
    }
    for (const int node : region.nodes) {
      for (const int operand : tree.nodes[node].operands) {
        if (!tree.nodes[operand].is_leaf() && !is_prepared[operand] && !region.has(operand))
          shared.give_back(layout.offsets[operand]);
      }
    }
  }
  layout.bytes = shared.size();
  layout.prepared_bytes = prepared.size();
  return layout;
}

bool fits_in(const Tree& tree, const std::vector<Region>& regions, DType dtype, int64_t bytes) {
  const std::vector<bool> is_prepared = prepared_nodes(tree);
  double total = 0;
  for (const Region& region : regions) {
    for (const int node : region.nodes) {
      if (&tree.nodes[node] == &tree.root()) continue;
      const double own = region.elements_of(tree, node) * element_bytes(sum_type_of(dtype));
      if (!is_prepared[node] && own > static_cast<double>(bytes)) return false;
      total += own + kCacheLineBytes;
    }
  }
  if (total > static_cast<double>(kMaxSize)) return false;
  return total <= static_cast<double>(bytes) || lay_out_workspace(tree, regions, dtype, 1).bytes <= bytes;
}

}  // namespace mlc
