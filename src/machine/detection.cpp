#include "machine/detection.h"

#include <algorithm>
#include <bit>
#include <fstream>

#include "isa/host.h"
#include "support/text.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace mlc {
namespace {

/// The bits in a mask such as "00ff,0000000f"; at least 1.
int64_t count_cpus(const std::string& file) {
  std::string mask;
  std::ifstream(file) >> mask;
  int count = 0;
  for (const char digit : mask) {
    const size_t value = std::string_view("0123456789abcdef").find(digit);
    if (value != std::string_view::npos) count += std::popcount(value);
  }
  return std::max(count, 1);
}

#ifdef __APPLE__
int64_t system_number(const char* name) {
  int64_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
}
#endif

}  // namespace

Caches caches_described_in(const std::string& cpu_folder) {
  const int64_t threads_of_core = count_cpus(cpu_folder + "/topology/thread_siblings");
  Caches caches;
  for (int index = 0;; ++index) {
    const std::string folder = concat(cpu_folder, "/cache/index", index, "/");
    int level = 0;
    int64_t kibibytes = 0;
    std::string type;
    if (!(std::ifstream(folder + "level") >> level)) return caches;
    std::ifstream(folder + "size") >> kibibytes;
    std::ifstream(folder + "type") >> type;
    if (type == "Instruction") continue;
    const int64_t cores = std::max<int64_t>(count_cpus(folder + "shared_cpu_map") / threads_of_core, 1);
    if (level == 1) caches.l1 = kibibytes << 10;
    if (level == 2) caches.l2 = (kibibytes << 10) / cores;
    if (level == 3) caches.l3 = kibibytes << 10;
    if (level >= 2) caches.cores_per_l3 = std::max(caches.cores_per_l3, cores);
  }
}

Caches reported_caches() {
#ifdef __APPLE__
  const int64_t sharers = system_number("hw.perflevel0.cpusperl2");
  if (sharers == 0) {
    return {system_number("hw.l1dcachesize"), system_number("hw.l2cachesize"),
            system_number("hw.l3cachesize")};
  }
  return {system_number("hw.perflevel0.l1dcachesize"), system_number("hw.perflevel0.l2cachesize") / sharers,
          0, sharers};
#else
  return caches_described_in("/sys/devices/system/cpu/cpu0");
#endif
}

std::string_view nearest_profile_name() {
#ifdef __x86_64__
  if (__builtin_cpu_is("amd")) {
    if (!host_can_run(Target::Avx512)) return "zen3";
    return __builtin_cpu_is("amdfam19h") ? "zen4" : "zen5";
  }
#endif
  return "icelake";
}

}  // namespace mlc
