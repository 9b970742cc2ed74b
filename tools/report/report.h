#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "einsum/compile.h"
#include "einsum/describe.h"
#include "io/kernel_files.h"
#include "job/timing.h"
#include "reference/verdict.h"
#include "report/scalar.h"
#include "runtime/tuning.h"
#include "spec/spec.h"

namespace mlc::cli {

struct Explanation {
  std::vector<PassRecord> passes;
  std::vector<StepDescription> steps;
  std::vector<double> step_seconds;  ///< Empty if the plan was not run.

  double share_of_time(size_t step) const {
    double total = 0;
    for (const double seconds : step_seconds) total += seconds;
    return total > 0 ? step_seconds[step] / total : 0;
  }
};

/// An einsum as C source.
struct Export {
  std::string function;
  std::string source;
  std::string header;  ///< Empty if the source goes to a stream.
};

/// The work that --constant takes out of the runs.
struct Constants {
  int64_t bytes = 0;              ///< That its results take.
  std::optional<double> seconds;  ///< Empty if the job was not run.
};

/// What is told of a STUR program, beyond what an einsum has.
struct ProgramReport {
  std::string file;
  std::vector<std::pair<std::string, int64_t>> symbols;
  std::vector<std::pair<std::string, Shape>> outputs;
  double dense_flops = 0;
  /// Of the plan that takes all tensors to be dense. Only the text tells it.
  double dense_plan_flops = 0;
  std::optional<double> preprocess_seconds;
  std::optional<std::string> explanation;
};

inline const char* outcome_of(const CheckResult& check) {
  if (check.passed) return "passed";
  return check.conclusive ? "FAILED" : "INCONCLUSIVE";
}

/// All that is told of one job.
struct Report {
  std::string name;
  std::string expr;
  DType dtype = DType::Float32;
  Target target = Target::Neon;
  std::string machine;  ///< The name of the profile.
  int threads = 1;
  Shapes shapes;
  Shape output_shape;

  double bytes = 0;  ///< The least that an evaluation reads and writes; 0 for a STUR program.
  double flops = 0;
  double compile_seconds = 0;
  double estimated_seconds = 0;  ///< By the model; 0 for a STUR program.
  int64_t workspace_bytes = 0;
  Workload work;  ///< Not for a STUR program.
  Part part;
  std::optional<int> ranks;
  bool is_dry_run = false;
  /// Of a dry run that is too large for schedules, and so has no workspace either: why.
  std::string obstacle;
  PathSteps path;
  std::string schedule;  ///< Only for JSON, a saved spec or a tuned job.

  std::optional<Timing> timing;  ///< Empty if it was not run.
  std::optional<Constants> constants;
  std::optional<Scalar> value;  ///< Of a result of rank 0.
  std::optional<Tuning> tuning;
  std::optional<CheckResult> check;
  std::optional<Explanation> explanation;
  std::optional<Dump> dump;
  std::optional<Export> exported;
  std::optional<ProgramReport> program;
  std::vector<std::string> warnings;

  /// Work that slices repeat is no gain, and a part does only its share.
  double useful_flops() const { return part.count > 1 ? std::min(flops, work.flops_executed) : flops; }
  double gflops() const { return billions_a_second(useful_flops()); }
  double executed_gflops() const { return billions_a_second(work.flops_executed); }
  double gbs() const { return billions_a_second(bytes); }
  bool check_failed() const { return check && !check->passed; }
  /// Why the check did not pass.
  std::string check_fault() const {
    return (check->conclusive ? "the result differs from the reference: "
                              : "the check could not tell a wrong result from a right one: ") +
           check->finding;
  }

 private:
  double billions_a_second(double count) const {
    return timing && timing->median > 0 ? count / timing->median / 1e9 : 0;
  }
};

}  // namespace mlc::cli
