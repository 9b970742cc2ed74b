#include "isa/host.h"

#include <fstream>
#include <string_view>

#include "support/failure.h"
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

bool host_can_run([[maybe_unused]] Target target) {
#if defined(__aarch64__)
  return target == Target::Neon;
#elif defined(__x86_64__)
  if (target == Target::Avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return target == Target::Avx512 && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
#else
  return false;
#endif
}

Target native_target() {
  for (const Target target : {Target::Avx512, Target::Avx2, Target::Neon}) {
    if (host_can_run(target)) return target;
  }
  throw Failure(Cause::InvalidOption, "this CPU has none of NEON, AVX2 with FMA, and AVX-512");
}

const Caches& host_caches() {
  static const Caches caches = [] {
    Caches found = reported_caches();
    if (found.l1 == 0) found.l1 = int64_t{32} << 10;
    if (found.l2 == 0) found.l2 = int64_t{1} << 20;
#ifdef __x86_64__
    if (__builtin_cpu_is("amd")) found.family = CoreFamily::Zen;
#endif
    return found;
  }();
  return caches;
}

std::string host_cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  std::string name = "unknown";
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    if (line.starts_with("model name")) return line.substr(colon + 2);
    if (line.starts_with("CPU part")) name = "AArch64 part " + line.substr(colon + 2);
  }
  return name;
}

}  // namespace mlc
