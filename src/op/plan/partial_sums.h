// Where C is too small for threads to share, they share the sum instead: each range of it goes into a dense
// copy of C, and a second operation gathers the copies.

#pragma once

#include "op/machine.h"
#include "op/operation.h"

namespace mlc {

constexpr int64_t kMostPartials = 64;

/// For an operation with its axes fused. The thread count plays no part, so the result's bits do not depend
/// on it.
int64_t choose_partials(const Operation& op, const Machine& machine);

/// The operation as it writes one partial sum: densely, in C's order, and untouched.
Operation into_partial_sum(Operation op);

/// From one partial sum to the next.
int64_t partial_sum_bytes(const Operation& op);

/// The operation that adds up the partial sums, which are its A, into the C of `op`.
Operation gather_partial_sums(const Operation& op, int64_t partials);

}  // namespace mlc
