#include "bench/table.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr size_t kNarrowestName = 4;
constexpr size_t kWidestName = 32;
constexpr size_t kSizesWidth = 28;
constexpr size_t kWidestSetting = 48;
constexpr size_t kCellWidth = 9;

std::string join_cells(const std::vector<std::string>& cells) {
  return join(cells, "", [](const std::string& cell) { return align_right(' ' + cell, kCellWidth); }) + '\n';
}

std::string check_cell(const Report& report) {
  if (!report.check) return "-";
  return outcome_of(*report.check);
}

std::string baseline_cell(const Row& row) {
  if (!row.baseline) return "-";
  return format_fixed(row.baseline->slowdown, 2) + (row.baseline->passed ? "x" : "x TOO SLOW");
}

std::string speed_cell(double speed, std::string_view mark = "") {
  return speed > 0 ? concat(mark, format_rounded(speed)) : "-";
}

/// The time, the two speeds and the share of the roof.
std::vector<std::string> speed_cells(const Row& row) {
  if (const std::optional<Modelled> modelled = row.modelled()) {
    return {'~' + format_seconds(modelled->seconds), speed_cell(modelled->gflops, "~"),
            speed_cell(modelled->gbs, "~"), "modelled"};
  }
  const Report& report = *row.report;
  return {format_seconds(report.timing->median), speed_cell(report.gflops()), speed_cell(report.gbs()),
          row.roof ? format_percent(row.roof->share) : "-"};
}

/// No count of threads is wider than its heading.
size_t column_width(const Sweep& sweep) {
  size_t width = sweep.setting.size();
  for (const Sweep::Choice& choice : sweep.choices) width = std::max(width, text_width(choice.title));
  return std::min(width, kWidestSetting);
}

}  // namespace

Table::Table(const Suite& suite, bool has_baseline) : has_baseline_(has_baseline) {
  for (const Case& item : suite.cases) {
    name_width_ = std::max(name_width_, std::clamp(text_width(item.spec.name), kNarrowestName, kWidestName));
    has_check_ |= item.spec.check;
    for (const Sweep& sweep : item.sweeps) {
      if (sweep.is_of_sizes()) continue;
      size_t& width = setting_widths_[sweep.setting];
      width = std::max(width, column_width(sweep));
    }
  }
}

std::string Table::first_columns(const std::string& name, const std::string& sizes,
                                 const SweptSettings& settings) const {
  const auto fit = [](const std::string& text, size_t width) {
    return align_left(shorten(text, width), width);
  };
  std::string columns = concat(fit(name, name_width_), "  ", fit(sizes, kSizesWidth));
  for (const auto& [setting, width] : setting_widths_) {
    const auto value = settings.find(setting);
    columns += "  " + fit(value == settings.end() ? "" : format_swept_value(value->second), width);
  }
  return columns;
}

std::string Table::heading() const {
  std::vector<std::string> cells = {"time", "GFLOPS", "GB/s", "of roof", "compile"};
  if (has_check_) cells.emplace_back("check");
  if (has_baseline_) cells.emplace_back("slowdown");
  SweptSettings headings;
  for (const auto& [setting, width] : setting_widths_) headings[setting] = setting;
  return first_columns("name", "sizes", headings) + join_cells(cells);
}

std::string Table::line(const Row& row) {
  ++points_;
  failed_ += row.status() == ExitStatus::Success ? 0 : 1;
  modelled_ += row.modelled() ? 1 : 0;
  if (row.roof) {
    ++roofed_;
    log_share_sum_ += std::log(row.roof->share);
  }
  if (row.fault || !row.report)
    return first_columns(row.name, format_swept(row.swept), row.swept_settings) + join_cells({"FAILED"});

  const Report& report = *row.report;
  std::vector<std::string> cells = speed_cells(row);
  cells.push_back(format_seconds(report.compile_seconds));
  if (has_check_) cells.push_back(check_cell(report));
  if (has_baseline_) cells.push_back(baseline_cell(row));
  const std::string sizes =
      row.swept.empty() ? join(report.shapes, ",", format_shape) : format_swept(row.swept);
  return first_columns(row.name, sizes, row.swept_settings) + join_cells(cells);
}

std::string Table::summary() const {
  std::string text = format_count(points_, "point");
  if (failed_ > 0) text += concat(", ", failed_, " failed");
  if (modelled_ > 0) text += concat(", ", modelled_, " not run (~ is modelled, not measured)");
  if (roofed_ > 0) {
    const double mean = std::exp(log_share_sum_ / static_cast<double>(roofed_));
    text += concat("; geometric mean ", format_percent(mean), " of the roof");
  }
  return text + '\n';
}

}  // namespace mlc::cli
