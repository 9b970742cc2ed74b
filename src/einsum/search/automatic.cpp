#include "einsum/search/search.h"

namespace mlc {

Order automatic_order(const Network& network) {
  return network.operand_count() <= 12 ? optimal_order(network) : greedy_order(network);
}

}  // namespace mlc
