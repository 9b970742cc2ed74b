#include "op/block_nest.h"

#include <algorithm>

namespace mlc {

BlockPlace locate(const BlockNest& nest, int64_t index, BlockPlace origin) {
  for (auto loop = nest.loops.rbegin(); loop != nest.loops.rend(); ++loop) {
    const int64_t step = index % loop->count;
    index /= loop->count;
    for (const Operand operand : kOperands) origin.offsets[operand] += step * loop->byte_strides[operand];
    if (step + 1 == loop->count) origin.edges |= loop->edge_bit;
  }
  return origin;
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
