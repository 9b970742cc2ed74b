#pragma once

#include "stur/plan/plan.h"

namespace mlc::stur {

struct Lowered {
  ir::Program loops;
  /// An estimate of its time on the JIT.
  double cycles = 0;
};

/// Loops for a plan, in a block for each tensor. For the JIT, all but those of panels are left serial, for a
/// schedule to work on. The tensors in `scheduled` get theirs as their rules are written.
Lowered lower(Model& model, const Plan& plan, const Names& scheduled);

}  // namespace mlc::stur
