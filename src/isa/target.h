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
  /// NEON's is that of its narrow cores, scaled to four FMA pipes.
  int loads_per_cycle;
  /// The most rows of scalars in a tile: more gain nothing, or are more than the pointer registers can reach.
  int most_tile_rows;
  bool has_cheap_partial_access;
  /// Whether an FMA can take its scalar from any lane, so that one load brings both parts of a complex
  /// number.
  bool multiplies_by_lane = false;
};

inline constexpr std::string_view kX86Objdump =
    "x86_64-linux-gnu-objdump -D -b binary -m i386:x86-64 -M intel";
inline constexpr std::array<TargetFacts, kAllTargets.size()> kTargetFacts = {{
    {.name = "neon",
     .objdump = "aarch64-linux-gnu-objdump -D -b binary -m aarch64",
     .vector_bytes = 16,
     .vector_registers = 32,
     .fma_pipes = 4,
     .fma_latency = 4,
     .loads_per_cycle = 2,
     .most_tile_rows = 8,
     .has_cheap_partial_access = false,
     .multiplies_by_lane = true},
    {.name = "avx2",
     .objdump = kX86Objdump,
     .vector_bytes = 32,
     .vector_registers = 16,
     .fma_pipes = 2,
     .fma_latency = 4,
     .loads_per_cycle = 2,
     .most_tile_rows = 14,
     .has_cheap_partial_access = false},
    {.name = "avx512",
     .objdump = kX86Objdump,
     .vector_bytes = 64,
     .vector_registers = 32,
     .fma_pipes = 2,
     .fma_latency = 4,
     .loads_per_cycle = 2,
     .most_tile_rows = 14,
     .has_cheap_partial_access = true},
}};

constexpr const TargetFacts& facts_of(Target target) { return kTargetFacts[static_cast<size_t>(target)]; }

inline std::string_view name_of(Target target) { return facts_of(target).name; }

}  // namespace mlc
