#pragma once

#include "op/machine.h"
#include "op/nest.h"

namespace mlc {

/// How a tensor's lines get between memory and the cache.
enum class Transfer : uint8_t {
  Cached,    ///< It is small enough to be in the cache already.
  OnDemand,  ///< Its block changes too rarely to be worth fetching ahead.
  /// The kernels prefetch the next block, or for a staged C the one about to be written.
  PrefetchedByBlock,
  /// Each kernel prefetches a slab ahead of where it reads or writes, so blocks may exceed the cache.
  PrefetchedBySlab,
  /// It is read once, in several long runs side by side, which the hardware prefetches better than we can.
  /// Not so from memory if it is widened, which leaves fewer loads in flight.
  Sequential,
  Streamed,
};

inline bool is_prefetched(Transfer transfer) {
  return transfer == Transfer::PrefetchedByBlock || transfer == Transfer::PrefetchedBySlab;
}

/// The kernels of a block, in the order in which they run. The first two are numbered like their inputs.
enum Phase : uint8_t { kPackA, kPackB, kMain, kUnpack };
inline constexpr std::array kPhases = {kPackA, kPackB, kMain, kUnpack};

template <typename Value>
using PerPhase = std::array<Value, kPhases.size()>;

struct Traffic {
  PerOperand<Transfer> transfers{};
  /// Whether the next block mostly has another part of the tensor.
  PerOperand<bool> changes{};
  /// Whether a tensor is used in place and each slab of it is done with before the next.
  PerOperand<bool> passes_through{};
  /// The runs of all sequential tensors that are in progress at once.
  double streams = 0;
  /// The lines that a tile takes from one run of a sequential tensor before it turns to another.
  PerOperand<double> bursts{};
};

Traffic plan_traffic(const Nest& nest, const Machine& machine);

/// Whether C is large, and written once in whole cache lines or long rows.
bool should_stream(const Nest& nest, const Machine& machine);

/// The cost of a sequential line, relative to a prefetched one.
double sequential_factor(const Traffic& traffic, Operand operand, const Prices& prices);

/// About how far ahead a prefetch by slabs runs.
inline int64_t slab_bytes(const Machine& machine) { return machine.caches().l2 / 16; }

/// The cycles that one core needs to bring in a line of data that is reused only after `bytes` have gone by.
/// Memory is slower by the factor `crowding`.
double fetch_cycles(double bytes, const Machine& machine, double crowding = 1);

}  // namespace mlc
