#pragma once

#include "isa/target_facts.h"

namespace mlc::isa {

MachineCode encode_avx2(std::span<const Instruction> instructions, int64_t stack_bytes);
MachineCode encode_avx512(std::span<const Instruction> instructions, int64_t stack_bytes);

/// With FMA, under the System V calling convention.
inline constexpr TargetFacts kAvx2 = {
    .name = "avx2",
    .objdump = "x86_64-linux-gnu-objdump -D -b binary -m i386:x86-64 -M intel",
    .encode = encode_avx2,
    .vector_bytes = 32,
    .vector_registers = 16,
    .general_registers = 14,
    .arguments = {0, 1, 7, 2},
    .fma_pipes = 2,
    .fma_latency = 4,
    .loads_per_cycle = 2,
    .most_tile_rows = 14,
    .masks = Bank::Vector,
    .access_masks = Bank::Vector,
    .free_displacement = int64_t{1} << 30,
};

/// F, VL and DQ.
inline constexpr TargetFacts kAvx512 = [] {
  TargetFacts facts = kAvx2;
  facts.name = "avx512";
  facts.encode = encode_avx512;
  facts.vector_bytes = 64;
  facts.vector_registers = 32;
  facts.mask_registers = 7;
  facts.masks = facts.access_masks = Bank::Mask;
  facts.has_cheap_partial_access = facts.multiplies_from_memory = true;
  facts.multiplies_int64 = facts.converts_int64 = true;
  return facts;
}();

}  // namespace mlc::isa
