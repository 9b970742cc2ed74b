#include "bench/csv.h"

#include <vector>

#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

struct Field {
  std::string column;
  std::string value;
};

std::string csv_number(double value) { return format_general(value, 6); }

std::string swept_setting(const Row& row, const std::string& setting) {
  const auto found = row.swept_settings.find(setting);
  return found == row.swept_settings.end() ? "" : format_swept_value(found->second);
}

/// What is unknown stays empty.
std::vector<Field> fields_of(const Row& row, const std::set<std::string>& swept_labels) {
  std::vector<Field> fields = {{"name", csv_text_field(row.name)}};
  const auto add = [&fields](const std::string& column, bool known, const std::string& value) {
    fields.push_back({column, known ? value : ""});
  };
  for (const std::string& label : swept_labels) {
    const auto size = row.swept.find(label);
    fields.push_back({"dim_" + label, size == row.swept.end() ? "" : concat(size->second)});
  }
  const bool compiled = row.report.has_value();
  const Report report = row.report.value_or(Report());
  add("expr", compiled, csv_text_field(report.expr));
  add("shapes", compiled, csv_text_field(join(report.shapes, ",", format_shape)));
  // A point that failed is still told apart by what was swept.
  const auto add_setting = [&](const std::string& setting, const std::string& reported) {
    fields.push_back({setting, compiled ? reported : swept_setting(row, setting)});
  };
  add_setting("dtype", concat(name_of(report.dtype)));
  add_setting("target", concat(name_of(report.target)));
  add_setting("threads", concat(report.threads));
  add("flops", compiled, format_fixed(report.flops, 0));

  const bool ran = report.timing.has_value();
  const Timing timing = report.timing.value_or(Timing());
  add("seconds_median", ran, csv_number(timing.median));
  add("seconds_min", ran, csv_number(timing.min));
  add("reps", ran, concat(timing.reps));
  add("gflops", ran, csv_number(report.gflops()));
  add("gbs", ran, csv_number(report.gbs()));
  fields.push_back({"roof_share", row.roof ? csv_number(row.roof->share) : ""});
  add("compile_seconds", compiled, csv_number(report.compile_seconds));
  add("workspace_bytes", compiled, concat(report.workspace_bytes));
  add("check", report.check.has_value(), report.check_failed() ? "failed" : "passed");
  fields.push_back({"slowdown", row.baseline ? csv_number(row.baseline->slowdown) : ""});
  fields.push_back({"error", row.fault ? csv_text_field(shorten(row.fault->message, 500)) : ""});
  add("modelled_seconds", compiled, csv_number(report.estimated_seconds));
  add("swept_schedule", row.swept_settings.contains("schedule"),
      csv_text_field(swept_setting(row, "schedule")));
  return fields;
}

}  // namespace

std::string csv_text_field(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  const bool is_formula = start != std::string_view::npos && text.find_first_of("=+-@") == start;
  std::string field = is_formula ? "\"'" : "\"";
  for (const char letter : text) field += letter == '"' ? "\"\"" : std::string(1, letter);
  return field + '"';
}

CsvFile::CsvFile(const std::string& path, const Suite& suite) : file_(path) {
  for (const Case& item : suite.cases) {
    for (const Sweep& sweep : item.sweeps) swept_labels_.insert(sweep.labels.begin(), sweep.labels.end());
  }
  const auto heading_of = [](const Field& field) {
    return field.column.find_first_of(",\"\r\n") == std::string::npos ? field.column
                                                                      : csv_text_field(field.column);
  };
  file_.append(join(fields_of(Row(), swept_labels_), ",", heading_of) + '\n');
}

void CsvFile::add(const Row& row) {
  file_.append(join(fields_of(row, swept_labels_), ",", [](const Field& field) { return field.value; }) +
               '\n');
}

}  // namespace mlc::cli
