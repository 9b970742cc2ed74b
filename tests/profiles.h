#pragma once

#include "machine/profile.h"

namespace mlc {

/// The same on every host.
inline Profile profile_with(const Caches& caches, const std::string& prices_of = "icelake") {
  Profile profile = find_profile(prices_of);
  profile.caches = caches;
  return profile;
}

}  // namespace mlc
