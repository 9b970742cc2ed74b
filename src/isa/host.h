#pragma once

#include <cstdint>
#include <string>

#include "isa/target.h"

namespace mlc {

/// Cores whose caches and prefetchers behave alike.
enum class CoreFamily : uint8_t { Generic, Zen };

/// Data cache sizes in bytes. L1 and L2 are one core's; L3 is shared, and 0 where there is none.
struct Caches {
  int64_t l1 = 0;
  int64_t l2 = 0;
  int64_t l3 = 0;
  CoreFamily family = CoreFamily::Generic;
};

bool host_can_run(Target target);

/// The widest target that this CPU runs. Throws Failure if it runs none.
Target native_target();

/// Typical sizes stand in for those that the system does not tell.
const Caches& host_caches();

std::string host_cpu_name();

}  // namespace mlc
