#include "machine/profile.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "isa/host.h"
#include "machine/detection.h"
#include "machine/profile_file.h"
#include "support/context.h"
#include "support/read_file.h"
#include "support/suggest.h"

namespace mlc {
namespace {

struct BuiltInProfile {
  std::string_view name;
  std::string_view text;
};

constexpr auto kBuiltInProfiles = std::to_array<BuiltInProfile>({
#include "profile_texts.inc"
});

}  // namespace

Target Profile::implied_target() const { return target ? *target : native_target(); }

Target Profile::runnable_target() const {
  const Target implied = implied_target();
  if (host_can_run(implied)) return implied;
  throw Failure(Cause::InvalidOption, concat("the machine profile ", quote(name), " is for ",
                                             name_of(implied), " code, which this CPU cannot run"));
}

std::vector<std::string> built_in_profile_names() {
  std::vector<std::string> names(kBuiltInProfiles.size());
  std::ranges::transform(kBuiltInProfiles, names.begin(), &BuiltInProfile::name);
  return names;
}

bool is_built_in_profile(std::string_view name) {
  return std::ranges::count(kBuiltInProfiles, name, &BuiltInProfile::name) > 0;
}

Profile find_profile(const std::string& name_or_file) {
  constexpr int64_t kMostProfileBytes = 1 << 20;
  if (is_built_in_profile(name_or_file)) {
    return parse_profile(std::ranges::find(kBuiltInProfiles, name_or_file, &BuiltInProfile::name)->text);
  }
  if (std::error_code ignored; !std::filesystem::exists(name_or_file, ignored)) {
    const std::vector<std::string> names = built_in_profile_names();
    throw Failure(Cause::InvalidOption,
                  concat(quote(name_or_file), " is neither a file nor a built-in profile (",
                         join(names, ", "), ')', suggest_if_misspelled(name_or_file, names)));
  }
  return with_context(name_or_file,
                      [&] { return parse_profile(read_file(name_or_file, kMostProfileBytes).view); });
}

const Profile& host_profile() {
  // Never destroyed, since static destructors may still compile.
  static const Profile& profile = *new Profile([] {
    Profile nearest = find_profile(std::string(nearest_profile_name()));
    nearest.target.reset();
    const Caches typical = std::exchange(nearest.caches, reported_caches());
    if (nearest.caches.l1 < kLeastL1Bytes) nearest.caches.l1 = typical.l1;
    if (nearest.caches.l2 < kLeastL2Bytes) nearest.caches.l2 = std::min<int64_t>(typical.l2, 1 << 20);
    return nearest;
  }());
  return profile;
}

std::string profile_in_environment() {
  const char* chosen = std::getenv("MLC_MACHINE");
  return chosen == nullptr ? "" : chosen;
}

const Profile& default_profile() {
  static const Profile& profile = []() -> const Profile& {
    const std::string chosen = profile_in_environment();
    if (chosen.empty()) return host_profile();
    return *new Profile(with_context("MLC_MACHINE", [&] { return find_profile(chosen); }));
  }();
  return profile;
}

}  // namespace mlc
