// What the system tells of this CPU.

#pragma once

#include <string>
#include <string_view>

#include "machine/profile.h"

namespace mlc {

/// A size is 0 where it is not told.
Caches reported_caches();
/// From a folder such as Linux's /sys/devices/system/cpu/cpu0.
Caches caches_described_in(const std::string& cpu_folder);

/// The built-in profile whose cores are most like this CPU's.
std::string_view nearest_profile_name();

}  // namespace mlc
