#pragma once

#include "stur/plan/plan.h"

namespace mlc::stur {

/// A paragraph for each tensor: its structure, and how it is computed with that.
std::string explain(const Model& model, const Plan& preprocessing, const Plan& main);

/// The plan that runs, against the dense plan.
std::string explain_total(const Compilation& compilation);

}  // namespace mlc::stur
