#pragma once

#include <optional>
#include <string>

#include "console.h"
#include "report/report.h"
#include "spec/sweep.h"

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

/// What the cost model expects of a point. The speeds are 0 if it expects no time.
struct Modelled {
  double seconds = 0;
  double gflops = 0;
  double gbs = 0;
};

/// The outcome of one point of a suite.
struct Row {
  std::string name;
  NamedDims swept;
  SweptSettings swept_settings;
  std::optional<Fault> fault;
  std::optional<Report> report;
  std::optional<Roof> roof;
  std::optional<BaselineVerdict> baseline;

  bool check_failed() const { return report && report->check_failed(); }
  bool too_slow() const { return baseline && !baseline->passed; }

  /// Only for a point that was compiled and not run.
  std::optional<Modelled> modelled() const {
    if (fault || !report || report->timing) return std::nullopt;
    const double seconds = report->estimated_seconds;
    if (seconds <= 0) return Modelled();
    return Modelled{seconds, report->flops / seconds / 1e9, report->bytes / seconds / 1e9};
  }

  ExitStatus status() const {
    if (fault) return fault->status;
    return check_failed() || too_slow() ? ExitStatus::CheckFailed : ExitStatus::Success;
  }
};

}  // namespace mlc::cli
