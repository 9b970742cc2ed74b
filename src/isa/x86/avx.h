#pragma once

#include "isa/target_facts.h"

namespace mlc::isa {

std::unique_ptr<Encoder> make_avx2_encoder();
std::unique_ptr<Encoder> make_avx512_encoder();

/// Under the System V calling convention.
inline constexpr TargetFacts kAvx2 = {
    .name = "avx2",
    .objdump = "x86_64-linux-gnu-objdump -D -b binary -m i386:x86-64 -M intel",
    .cpu = "an x86-64 CPU with AVX2, FMA and F16C",
    .architecture_macro = "__x86_64__",
    .make_encoder = make_avx2_encoder,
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
    .subtracts_and_adds = true,
};

inline constexpr TargetFacts kAvx512 = [] {
  TargetFacts facts = kAvx2;
  facts.name = "avx512";
  facts.cpu = "an x86-64 CPU with AVX-512 (F, VL, DQ and BW)";
  facts.make_encoder = make_avx512_encoder;
  facts.vector_bytes = 64;
  facts.vector_registers = 32;
  facts.mask_registers = 7;
  facts.masks = facts.access_masks = Bank::Mask;
  facts.has_cheap_partial_access = facts.multiplies_from_memory = true;
  facts.multiplies_int64 = facts.converts_int64 = true;
  facts.subtracts_and_adds = false;
  return facts;
}();

}  // namespace mlc::isa
