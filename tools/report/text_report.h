#pragma once

#include <string>

#include "report/machine.h"
#include "report/report.h"

namespace mlc {

std::string format_text_report(const Report& report);
std::string format_text_machine(const Machine& machine);

}  // namespace mlc
