#include "isa/host.h"

#include <fstream>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "support/failure.h"

namespace mlc {

bool host_can_run([[maybe_unused]] Target target) {
#if defined(__aarch64__)
  return target == Target::Neon;
#elif defined(__x86_64__)
  // Older Clang has no name for it in __builtin_cpu_supports.
  static const bool has_f16c = [] {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
  }();
  if (target == Target::Avx2)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c;
  return target == Target::Avx512 && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

Target native_target() {
  for (const Target target : {Target::Avx512, Target::Avx2, Target::Neon}) {
    if (host_can_run(target)) return target;
  }
  throw Failure(Cause::InvalidOption, "this CPU has none of NEON, AVX2 with FMA and F16C, and AVX-512");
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
