#pragma once

#include <string>
#include <string_view>

#include "report/report.h"

namespace mlc {

std::string format_text_report(const Report& report);

/// One line of a text report: a heading and its value.
std::string report_line(std::string_view heading, std::string_view value);

}  // namespace mlc
