#pragma once

#include <map>
#include <string>

#include "codegen/constant_pool.h"
#include "isa/target.h"
#include "loops/ir/interval.h"
#include "loops/jit/lower/storage.h"

namespace mlc::jit {

/// What one generated function does. Its arrays have one index, and it holds no blocks or initial values, and
/// no loops but serial, unrolled and vectorized ones.
struct LoopKernel {
  ir::Body body;
  /// Integers or conditions that it leaves in slots afterwards.
  std::map<int, ir::Expr> results;
  /// The slots of the variables that come from outside, and their ranges.
  std::map<std::string, int> variables;
  ir::Ranges ranges;
};

struct WrittenKernel {
  MachineCode code;
  int64_t frame_bytes = 0;
};

/// The function takes a frame, which starts with the slots and belongs to one thread, and the constant pool.
/// From `spill_offset` on, the frame is its own to use.
WrittenKernel write_kernel(const LoopKernel& kernel, const Storages& arrays, Target target,
                           ConstantPool& pool, int64_t spill_offset);

}  // namespace mlc::jit
