#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "einsum/search/network.h"
#include "support/random.h"

namespace mlc {

/// The cheapest of all orders, for at most kMaxOptimalOperands operands.
Order optimal_order(const Network& network);

/// Always multiplies the neighbours whose product frees the most memory. Throws Failure if that leads past
/// kMaxRank.
Order greedy_order(const Network& network);

/// A greedy order under a randomly bent notion of the best pair, unless it leads past kMaxRank.
std::optional<Order> random_greedy_order(const Network& network, Random& random);

/// Improves an order by simulated annealing. Each sweep offers one regrouping at every step.
Order annealed_order(const Network& network, const Order& start, int64_t sweeps, Random& random);

/// The best order that the searches above find in a small part of the time that the network will take to run.
Order automatic_order(const Network& network);

/// The order that `search` finds, or one that is quicker to run since it multiplies constants first.
Order order_with_constants(const Network& network, const std::function<Order(const Network&)>& search);

}  // namespace mlc
