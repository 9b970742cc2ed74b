#pragma once

#include <string>
#include <vector>

#include "einsum/plan.h"

namespace mlc {

struct StepDescription {
  std::string operation;  ///< In the tree language.
  double flops = 0;
  std::string schedule;
  std::vector<std::string> details;  ///< Its loops, in pseudocode.
};

std::vector<StepDescription> describe_steps(const Plan& plan);

/// The text that CompileOptions::schedule takes, with nothing left open.
std::string schedule_of(const Plan& plan);

/// With their arguments and their work.
std::vector<KernelListing> describe_kernels(const Plan& plan);

}  // namespace mlc
