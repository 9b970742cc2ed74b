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

}  // namespace

std::string format_swept(const NamedDims& swept) {
  return join(swept, " ", [](const auto& size) { return concat(size.first, '=', size.second); });
}

Table::Table(const Suite& suite, bool has_baseline) : has_baseline_(has_baseline) {
  for (const Case& item : suite.cases) {
    name_width_ = std::max(name_width_, std::clamp(text_width(item.spec.name), kNarrowestName, kWidestName));
    has_check_ |= item.spec.check;
  }
}

std::string Table::first_columns(const std::string& name, const std::string& sizes) const {
  return concat(align_left(shorten(name, name_width_), name_width_), "  ",
                align_left(shorten(sizes, kSizesWidth), kSizesWidth));
}

std::string Table::heading() const {
  std::vector<std::string> cells = {"time", "GFLOPS", "GB/s", "of roof", "compile"};
  if (has_check_) cells.emplace_back("check");
  if (has_baseline_) cells.emplace_back("slowdown");
  return first_columns("name", "sizes") + join_cells(cells);
}

std::string Table::line(const Row& row) {
  ++points_;
  failed_ += row.status() == ExitStatus::Success ? 0 : 1;
  if (row.roof) {
    ++roofed_;
    log_share_sum_ += std::log(row.roof->share);
  }
  if (row.fault || !row.report)
    return first_columns(row.name, format_swept(row.swept)) + join_cells({"FAILED"});

  const Report& report = *row.report;
  std::vector<std::string> cells = {report.timing ? format_seconds(report.timing->median) : "not run",
                                    report.gflops() > 0 ? format_rounded(report.gflops()) : "-",
                                    report.gbs() > 0 ? format_rounded(report.gbs()) : "-",
                                    row.roof ? format_percent(row.roof->share) : "-",
                                    format_seconds(report.compile_seconds)};
  if (has_check_) cells.push_back(check_cell(report));
  if (has_baseline_) cells.push_back(baseline_cell(row));
  const std::string sizes =
      row.swept.empty() ? join(report.shapes, ",", format_shape) : format_swept(row.swept);
  return first_columns(row.name, sizes) + join_cells(cells);
}

std::string Table::summary() const {
  std::string text = format_count(points_, "point");
  if (failed_ > 0) text += concat(", ", failed_, " failed");
  if (roofed_ > 0) {
    const double mean = std::exp(log_share_sum_ / static_cast<double>(roofed_));
    text += concat("; geometric mean ", format_percent(mean), " of the roof");
  }
  return text + '\n';
}

}  // namespace mlc::cli
