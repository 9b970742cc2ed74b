#pragma once

#include <cstdint>

#include "exec/builder.h"
#include "loops/ir/program.h"
#include "op/machine.h"

namespace mlc::jit {

/// Writes the program, whose inputs and outputs all become inputs of `out`, and gives the bytes of its
/// workspace.
int64_t write_program(ir::Program program, const Machine& machine, exec::Builder& out);

}  // namespace mlc::jit
