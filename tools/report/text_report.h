#pragma once

#include <string>

#include "report/host_info.h"
#include "report/report.h"

namespace mlc::cli {

std::string format_text_report(const Report& report);
std::string format_text_info(const HostInfo& host);

}  // namespace mlc::cli
