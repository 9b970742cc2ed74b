#pragma once

#include <string>

#include "report/report.h"

namespace mlc {

/// The `version` of all JSON that mlc writes. Adding a key keeps it; changing or removing one raises it.
constexpr int kFormatVersion = 1;

std::string format_json_report(const Report& report);
std::string format_json_manifest(const Dump& dump);

}  // namespace mlc
