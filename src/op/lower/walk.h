#pragma once

#include "exec/builder.h"
#include "op/lower/block_kernels.h"
#include "op/lower/panel_loops.h"

namespace mlc {

/// A schedule with its kernels generated. It can be written into the program any number of times.
struct Walk {
  Walk(const Nest& nest, const Machine& machine, exec::Builder& out);

  /// For the shared buffers, and those of all threads.
  int64_t scratch_bytes() const;

  /// For an input of the operation; 0 unless it is prepacked.
  int64_t prepacked_bytes(Operand input) const { return loops.prepacked_bytes[turned(input)]; }
  /// Appends the statements that fill the buffer of a prepacked input.
  void write_prepacking(exec::Builder& out, Operand input, exec::Number tensor, exec::Number buffer) const;

  /// Appends the statements that run it. `tensors` are the operation's A, B and C, or the buffers of those
  /// that are prepacked; with partial sums, C is the first of them. `scratch` starts on a cache line.
  void write(exec::Builder& out, PerOperand<exec::Number> tensors, exec::Number scratch) const;

  Operand turned(Operand input) const { return swapped ? Operand(kA + kB - input) : input; }

  bool swapped;
  /// By the model.
  double seconds;
  int threads;
  PanelLoops loops;
  BlockKernels kernels;
};

}  // namespace mlc
