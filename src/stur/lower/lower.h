#pragma once

#include "stur/compile.h"
#include "stur/plan/plan.h"

namespace mlc::stur {

/// Loops for a plan, in a block for each stage. The tensors in `scheduled` get serial loops, as their rules
/// are written.
ir::Program lower(Model& model, const Plan& plan, const Options& options, const Names& scheduled);

}  // namespace mlc::stur
