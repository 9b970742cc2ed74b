#pragma once

#include "program/request.h"
#include "report/report.h"

namespace mlc::cli {

/// Compiles, dumps, runs, times, checks and writes the outputs. Prints nothing. Throws Failure, and wherever
/// it can before any long work.
Report run_program(const Request& request);

}  // namespace mlc::cli
