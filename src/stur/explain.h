#pragma once

#include "stur/plan/plan.h"

namespace mlc::stur {

/// The operations of a plan, and those of the same rules as written, on dense tensors.
struct OperationCounts {
  double structured = 0;
  double dense = 0;
};

OperationCounts count_operations(const Model& model, const Plan& plan);

/// A paragraph for each tensor that either plan uses, and the totals of `main`.
std::string explain(const Model& model, const Plan& preprocessing, const Plan& main);

}  // namespace mlc::stur
