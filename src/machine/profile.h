#pragma once

#include <cstdint>

#include "machine/prices.h"

namespace mlc {

/// Data cache sizes in bytes. L1 and L2 are one core's; L3 is shared, and 0 where there is none.
struct Caches {
  int64_t l1 = 0;
  int64_t l2 = 0;
  int64_t l3 = 0;
};

/// All that an estimate may know of a CPU, beyond its instruction set.
struct Profile {
  Caches caches;
  Prices prices;
};

/// Typical sizes stand in for those that the system does not tell.
const Profile& host_profile();

}  // namespace mlc
