#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace mlc {

enum class Target : uint8_t { Neon, Avx2, Avx512 };

inline constexpr std::array kAllTargets = {Target::Neon, Target::Avx2, Target::Avx512};

/// What generators and planners may know about an instruction set and a typical core that runs it.
struct TargetFacts {
  std::string_view name;
  std::string_view objdump;  ///< The command that disassembles a dumped kernel, less the file name.
  int vector_bytes;
  int vector_registers;
  int fma_pipes;
  int fma_latency;
  int loads_per_cycle;
  bool has_cheap_partial_access;
};

const TargetFacts& facts_of(Target target);

inline std::string_view name_of(Target target) { return facts_of(target).name; }

}  // namespace mlc
