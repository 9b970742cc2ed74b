#pragma once

#include "console.h"
#include "report/report.h"

namespace mlc::cli {

/// Prints the warnings, the report, and an error if the check failed.
ExitStatus print_report(const Report& report, bool as_json, Stream stream);

}  // namespace mlc::cli
