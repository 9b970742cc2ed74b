#pragma once

#include "isa/host.h"
#include "isa/target.h"
#include "op/prices.h"
#include "support/dtype.h"

namespace mlc {

/// What an operation is planned for.
struct Machine {
  Target target = Target::Neon;
  Caches caches;
  int threads = 1;
  /// Caps on one thread's buffers and on an operation's partial sums, where memory is scarcer than the cache.
  int64_t most_buffer_bytes = caches.l2;
  int64_t most_partial_sum_bytes = 4 * caches.l2;

  const TargetFacts& facts() const { return facts_of(target); }
  const Prices& prices() const { return prices_of(caches.family); }
  int64_t lanes(DType dtype) const { return facts().vector_bytes / element_bytes(dtype); }
};

}  // namespace mlc
