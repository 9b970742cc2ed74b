#pragma once

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

/// How a tensor's lines get between memory and the cache.
enum class Transfer : uint8_t {
  Cached,    ///< It is small enough to be in the cache already.
  OnDemand,  ///< Its block changes too rarely to be worth fetching ahead.
  /// Each kernel prefetches the next block, or for a staged C the one about to be written.
  PrefetchedByBlock,
  /// Each kernel prefetches a slab ahead of where it reads or writes, so blocks may exceed the cache.
  PrefetchedBySlab,
  Streamed,
};

PerOperand<Transfer> choose_transfers(const Schedule& schedule, const Machine& machine);

/// About how far ahead a prefetch by slabs runs.
inline int64_t slab_bytes(const Machine& machine) { return machine.caches.l2 / 16; }

/// The cycles that one core needs to bring in a line of data that is reused only after `bytes` have gone by.
double fetch_cycles(double bytes, const Machine& machine);

}  // namespace mlc
