#pragma once

#include "report/report.h"
#include "spec/spec.h"

namespace mlc::cli {

/// Does all that the spec asks: compiles, dumps, runs, times, checks and writes the output. Prints nothing.
/// Throws Failure, and wherever it can before any long work.
Report run_spec(const Spec& spec);

}  // namespace mlc::cli
