#include "isa/target.h"

namespace mlc {

const TargetFacts& facts_of(Target target) {
  static constexpr std::string_view kX86Objdump =
      "x86_64-linux-gnu-objdump -D -b binary -m i386:x86-64 -M intel";
  static constexpr std::array<TargetFacts, kAllTargets.size()> kFacts = {{
      {.name = "neon",
       .objdump = "aarch64-linux-gnu-objdump -D -b binary -m aarch64",
       .vector_bytes = 16,
       .vector_registers = 32,
       .fma_pipes = 4,
       .fma_latency = 4,
       .loads_per_cycle = 3,
       .has_cheap_partial_access = false},
      {.name = "avx2",
       .objdump = kX86Objdump,
       .vector_bytes = 32,
       .vector_registers = 16,
       .fma_pipes = 2,
       .fma_latency = 4,
       .loads_per_cycle = 2,
       .has_cheap_partial_access = false},
      {.name = "avx512",
       .objdump = kX86Objdump,
       .vector_bytes = 64,
       .vector_registers = 32,
       .fma_pipes = 2,
       .fma_latency = 4,
       .loads_per_cycle = 2,
       .has_cheap_partial_access = true},
  }};
  return kFacts[static_cast<size_t>(target)];
}

}  // namespace mlc
