// A profile as JSON, which docs/machines.md describes.

#pragma once

#include <string>
#include <string_view>

#include "machine/profile.h"

namespace mlc {

/// Throws Failure.
Profile parse_profile(std::string_view saved);

/// `like` names the built-in profile that supplies any price which a later release adds.
std::string format_profile(const Profile& profile, std::string_view about, std::string_view like);

}  // namespace mlc
