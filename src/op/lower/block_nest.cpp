// A block's number is written in mixed radix, with a digit for each loop. Operations walk their blocks this
// way, and einsums their slices.

#include "op/lower/block_nest.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace mlc {

void BlockNest::add_innermost(const BlockLoop& loop) {
  loops.push_back(loop);
  count = checked_multiply(count, loop.count);
}

BlockPlace locate(const BlockNest& nest, exec::Number index, BlockPlace origin) {
  for (size_t depth = nest.loops.size(); depth-- > 0;) {
    const BlockLoop& loop = nest.loops[depth];
    const exec::Number step = depth == 0 ? index : index % loop.count;
    if (depth > 0) index = index / loop.count;
    for (const Operand operand : kOperands) {
      origin.addresses[operand] = origin.addresses[operand] + step * loop.byte_strides[operand];
    }
    if (loop.edge_bit != 0) origin.edges = origin.edges + equal(step, loop.count - 1) * loop.edge_bit;
  }
  return origin;
}

unsigned edges_at(const BlockNest& nest, int64_t index) {
  unsigned edges = 0;
  for (auto loop = nest.loops.rbegin(); loop != nest.loops.rend(); index /= loop++->count) {
    if (index % loop->count + 1 == loop->count) edges |= loop->edge_bit;
  }
  return edges;
}

int64_t block_at_share(const BlockNest& nest, double& share) {
  int64_t index = 0;
  for (const BlockLoop& loop : nest.loops) {
    const double position = share * (static_cast<double>(loop.count - 1) + loop.last_size);
    const int64_t step = std::min(static_cast<int64_t>(position), loop.count - 1);
    share = (position - static_cast<double>(step)) / (step + 1 == loop.count ? loop.last_size : 1);
    index = index * loop.count + step;
  }
  return index;
}

}  // namespace mlc
