#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "einsum/plan.h"
#include "io/array_file.h"
#include "job/job.h"
#include "reference/reference.h"
#include "support/buffer.h"

namespace mlc::cli {

/// The memory that a job runs on. Every page has been touched.
struct Tensors {
  std::vector<Array> inputs;
  std::optional<Array> init;  ///< In C order, and with the output's shape.
  Buffer output;

  /// Gives the output the content that it has before the first evaluation.
  void reset_output() const;
};

/// The memory that load_tensors will take.
int64_t tensor_bytes(const Job& job);

/// Reads the input files, or makes random data that suits the plan. Throws Failure.
Tensors load_tensors(const Job& job, const Plan& plan);

/// The run of the plan on these tensors, as the reference wants to know it.
Evaluation evaluation_of(const Job& job, const Plan& plan, const Tensors& tensors);

}  // namespace mlc::cli
