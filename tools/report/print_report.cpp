#include "report/print_report.h"

#include "report/json_report.h"
#include "report/text_report.h"

namespace mlc::cli {

ExitStatus print_report(const Report& report, bool as_json, Stream stream) {
  for (const std::string& warning : report.warnings) print_warning(warning);
  print(as_json ? format_json_report(report) : format_text_report(report), stream);
  if (!report.check_failed()) return ExitStatus::Success;
  print_error(report.check_fault());
  return ExitStatus::CheckFailed;
}

}  // namespace mlc::cli
