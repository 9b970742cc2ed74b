#pragma once

#include <optional>
#include <string>

#include "console.h"
#include "report/report.h"
#include "spec/spec.h"

namespace mlc::cli {

/// The least time in which this machine could run a job, by its measured FMA peak and bandwidth.
struct Roof {
  double share = 0;  ///< That time over the job's.
  bool set_by_memory = false;
};

struct BaselineVerdict {
  double seconds = 0;   ///< The baseline's.
  double slowdown = 0;  ///< Our time over the baseline's.
  bool passed = false;
  int measurements = 1;  ///< More if the first was too slow. The fastest counts.
};

/// The outcome of one point of a suite.
struct Row {
  std::string name;
  NamedDims swept;
  std::optional<Fault> fault;
  std::optional<Report> report;
  std::optional<Roof> roof;
  std::optional<BaselineVerdict> baseline;

  bool check_failed() const { return report && report->check_failed(); }
  bool too_slow() const { return baseline && !baseline->passed; }

  ExitStatus status() const {
    if (fault) return fault->status;
    return check_failed() || too_slow() ? ExitStatus::CheckFailed : ExitStatus::Success;
  }
};

}  // namespace mlc::cli
