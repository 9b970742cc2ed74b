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

  /// Appends the statements that run it. `tensors` are the operation's A, B and C; with partial sums, C is
  /// the first of them. `scratch` starts on a cache line.
  void write(exec::Builder& out, PerOperand<exec::Number> tensors, exec::Number scratch) const;

  bool swapped;
  /// By the model.
  double seconds;
  int threads;
  PanelLoops loops;
  BlockKernels kernels;
};

}  // namespace mlc
