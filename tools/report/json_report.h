#pragma once

#include <string>

#include "bench/row.h"
#include "report/host_info.h"
#include "report/report.h"

namespace mlc::cli {

/// The `version` of the JSON that is written here. Adding a key keeps it; changing or removing one raises it.
constexpr int kFormatVersion = 1;

std::string format_json_report(const Report& report);
std::string format_json_info(const HostInfo& host);

/// The results of a suite are one object, which is written in pieces: a head, each row, and a tail.
std::string format_json_suite_head(const std::string& about, const std::string& cpu);
std::string format_json_row(const Row& row, bool is_first);
std::string format_json_suite_tail(bool complete);

}  // namespace mlc::cli
