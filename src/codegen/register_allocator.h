#pragma once

#include <cstdint>
#include <vector>

#include "codegen/code_builder.h"

namespace mlc::jit {

struct AllocatedCode {
  std::vector<Instruction> instructions;
  /// Where the part of the frame ends that holds spilled values.
  int64_t frame_bytes = 0;
};

/// Where registers run short, the values that are used least, by loop depth, live in the frame from
/// `spill_offset` on. Constants and the frame's own contents, which no function changes while it still reads
/// them, are fetched again instead.
AllocatedCode allocate_registers(const VirtualCode& code, const TargetFacts& facts, int64_t spill_offset);

}  // namespace mlc::jit
