#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/target.h"
#include "machine/prices.h"

namespace mlc {

/// Smaller sizes are taken for mistakes.
constexpr int64_t kLeastL1Bytes = 4 << 10;
constexpr int64_t kLeastL2Bytes = 16 << 10;

/// Data cache sizes in bytes.
struct Caches {
  int64_t l1 = 0;
  /// One core's part, where cores share it.
  int64_t l2 = 0;
  /// One whole L3, of which a CPU may have several; 0 where there is none.
  int64_t l3 = 0;
  /// The cores that share it, or that share the L2 if that is the last.
  int64_t cores_per_l3 = 1;

  /// Where there is no L3, the other cores' L2 stands in.
  int64_t last_level() const { return std::max(l3, 8 * l2); }
};

/// All that an estimate may know of a CPU, beyond its instruction set.
struct Profile {
  Caches caches;
  Prices prices;
  std::string name;
  /// Empty for the host's, which is the widest that it runs.
  std::optional<Target> target;

  /// Throws Failure if this is a host that runs none.
  Target implied_target() const;
  /// The same, for code that is to run here. Throws Failure if it cannot.
  Target runnable_target() const;
};

std::vector<std::string> built_in_profile_names();
bool is_built_in_profile(std::string_view name);

/// A built-in one, or else the one in this file. Throws Failure.
Profile find_profile(const std::string& name_or_file);

/// The nearest built-in one, with this CPU's caches.
const Profile& host_profile();

/// What MLC_MACHINE names; empty if it is not set.
std::string profile_in_environment();

/// The one that MLC_MACHINE named when this was first called, or else the host's. Throws Failure.
const Profile& default_profile();

}  // namespace mlc
