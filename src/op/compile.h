// One strided operation, from its description to statements of a program:
//
//     Operation --plan_operation--> OperationPlan --lower--> LoweredOperation --write--> exec::Program
//
// plan/ makes the choices, with the estimates of model/; lower/ generates the kernels and the loops around
// them; and text/ reads and prints the choices.

#pragma once

#include <optional>

#include "exec/builder.h"
#include "op/lower/walk.h"
#include "op/machine.h"
#include "op/text/directives.h"

namespace mlc {

/// An operation with its axes fused, and how it runs.
struct Pass {
  Operation op;
  Schedule schedule;
};

struct OperationPlan {
  /// As plan_operation got it.
  Operation given;
  Pass main;
  /// For each axis of `main`, those of the given operation that it was made from, outermost first.
  std::vector<AxisList> members;
  /// Adds up the partial sums, if there are any.
  std::optional<Pass> gather;

  void set_touches(Touches touches) { (gather ? gather->op : main.op).touches = touches; }
};

/// Follows the directives, which speak of the operation by `names`. Throws Failure (IllegalSchedule).
OperationPlan plan_operation(Operation operation, const Machine& machine, const Directives& directives = {},
                             const UserNames& names = {});

/// The directives that leave nothing of the main pass open, as text.
std::string schedule_of(const OperationPlan& plan, const UserNames& names);

/// A plan with its kernels in a program.
struct LoweredOperation {
  int64_t scratch_bytes() const;
  /// By the model.
  double seconds() const { return main.seconds + (gather ? gather->seconds : 0); }
  /// Appends the statements that run it on these tensors, as Walk::write takes them. `scratch` starts on a
  /// cache line.
  void write(exec::Builder& out, const PerOperand<exec::Number>& tensors, exec::Number scratch) const;

  OperationPlan plan;
  Walk main;
  std::optional<Walk> gather;
};

LoweredOperation lower(OperationPlan plan, const Machine& machine, exec::Builder& out);

}  // namespace mlc
