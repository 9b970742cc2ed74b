#pragma once

#include <algorithm>

#include "isa/target.h"
#include "machine/profile.h"
#include "support/dtype.h"

namespace mlc {

/// How a short operation is compiled where it may well run only once.
enum class Drafting : uint8_t {
  None,
  /// The first schedule that fits, in few kernels that neither unroll nor prefetch by lists.
  Draft,
  /// The best schedule that adds in the draft's order, and so gives its bits.
  Revision,
};

/// What is planned for. Every estimate gets its figures from here, and none from the host.
struct Machine {
  Target target = Target::Neon;
  Profile profile = host_profile();
  int threads = 1;
  /// Caps on one thread's buffers, and on an operation's partial sums and shared panels, where memory is
  /// scarcer than the cache.
  int64_t most_buffer_bytes = profile.caches.l2;
  int64_t most_partial_sum_bytes = 4 * profile.caches.l2;
  int64_t most_panel_bytes = profile.caches.last_level();
  Drafting drafting = Drafting::None;

  const TargetFacts& facts() const { return facts_of(target); }
  const Caches& caches() const { return profile.caches; }
  const Prices& prices() const { return profile.prices; }
  /// Of vectors with this many bytes.
  double fmas_per_cycle(double bytes) const {
    return std::min<double>(facts().fma_pipes, prices().fma_bytes / bytes);
  }
  double loads_per_cycle(double bytes) const {
    return std::min<double>(facts().loads_per_cycle, prices().load_bytes / bytes);
  }
  int64_t lanes(DType dtype) const { return facts().vector_bytes / element_bytes(dtype); }
};

}  // namespace mlc
