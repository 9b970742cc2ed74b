#include "machine/profile.h"

#include <fstream>

#include "support/text.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace mlc {
namespace {

#ifdef __APPLE__
int64_t system_number(const char* name) {
  int64_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
}

Caches reported_caches() {
  const int64_t sharers = system_number("hw.perflevel0.cpusperl2");
  if (sharers == 0) {
    return {system_number("hw.l1dcachesize"), system_number("hw.l2cachesize"),
            system_number("hw.l3cachesize")};
  }
  return {system_number("hw.perflevel0.l1dcachesize"), system_number("hw.perflevel0.l2cachesize") / sharers,
          0};
}
#else
Caches reported_caches() {
  Caches caches;
  for (int index = 0;; ++index) {
    const std::string folder = concat("/sys/devices/system/cpu/cpu0/cache/index", index, "/");
    int level = 0;
    int64_t kibibytes = 0;
    std::string type;
    if (!(std::ifstream(folder + "level") >> level)) return caches;
    std::ifstream(folder + "size") >> kibibytes;
    std::ifstream(folder + "type") >> type;
    if (type == "Instruction") continue;
    if (level == 1) caches.l1 = kibibytes << 10;
    if (level == 2) caches.l2 = kibibytes << 10;
    if (level == 3) caches.l3 = kibibytes << 10;
  }
}
#endif

}  // namespace

const Profile& host_profile() {
  static const Profile profile = [] {
    Profile found{reported_caches()};
    if (found.caches.l1 == 0) found.caches.l1 = int64_t{32} << 10;
    if (found.caches.l2 == 0) found.caches.l2 = int64_t{1} << 20;
#ifdef __x86_64__
    if (__builtin_cpu_is("amd")) found.prices = kZenPrices;
#endif
    return found;
  }();
  return profile;
}

}  // namespace mlc
