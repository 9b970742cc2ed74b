#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/array_file.h"
#include "job/job.h"
#include "support/buffer.h"

namespace mlc::cli {

/// The memory that a job runs on. Every page has been touched.
struct Tensors {
  std::vector<Array> inputs;
  std::optional<Array> init;  ///< In C order.
  Buffer output;

  /// Gives the output the content that it has before the first evaluation.
  void reset_output() const;
};

/// The memory that load_tensors will take.
int64_t tensor_bytes(const Job& job);

/// Reads the input files, or makes random data. Throws Failure.
Tensors load_tensors(const Job& job);

/// Spaced out, so that neighbouring seeds share no operand.
constexpr uint64_t seed_of_input(uint64_t seed, size_t input) { return seed * 0x9E3779B97F4A7C15 + input; }

void warn_if_rounded(const ArrayFile& file, const Array& array, DType dtype,
                     std::vector<std::string>& warnings);

/// Tells where converting the inputs to the job's type may have cost exactness.
std::vector<std::string> conversion_warnings(const Job& job, const Tensors& tensors);

}  // namespace mlc::cli
