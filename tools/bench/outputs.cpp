#include "bench/outputs.h"

#include "io/extension.h"
#include "io/write_file.h"
#include "report/format.h"
#include "report/json_report.h"
#include "spec/values.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

int64_t count_points(const Suite& suite) {
  int64_t points = 0;
  for (const Case& item : suite.cases) points += item.point_count();
  return points;
}

void print_problems(const Row& row) {
  const std::string point =
      concat(shorten(row.name, 60), row.swept.empty() ? "" : " ", format_swept(row.swept), ": ");
  if (row.report) {
    for (const std::string& warning : row.report->warnings) print_warning(point + warning);
  }
  if (row.fault) print_error(point + row.fault->message);
  if (row.check_failed()) print_error(point + "the result differs from the reference");
  if (row.baseline && !row.baseline->passed) {
    print_error(concat(point, "it takes ", format_fixed(row.baseline->slowdown, 2), " times its baseline of ",
                       format_seconds(row.baseline->seconds)));
  }
}

}  // namespace

BenchOutputs::BenchOutputs(const Suite& suite, Choice choice)
    : choice_(std::move(choice)),
      total_(count_points(suite)),
      table_(suite, choice_.has_baseline),
      progress_(total_) {
  if (!choice_.plot.empty()) {
    if (!has_extension(choice_.plot, ".svg"))
      throw_bad_value("--plot draws SVG, and needs a name that ends in .svg");
    check_writable(choice_.plot);
    plot_.emplace(suite, host_cpu_name());
  }
  if (!choice_.csv.empty()) csv_.emplace(choice_.csv, suite);
  print(choice_.json ? format_json_suite_head(suite.about, host_cpu_name()) : table_.heading());
  progress_.show(0);
}

void BenchOutputs::add(size_t case_index, const Row& row) {
  progress_.hide();
  if (csv_) csv_->add(row);
  if (plot_) plot_->add(case_index, row);
  print(choice_.json ? format_json_row(row, done_ == 0) : table_.line(row));
  print_problems(row);
  progress_.show(++done_);
}

void BenchOutputs::finish() {
  progress_.hide();
  print(choice_.json ? format_json_suite_tail(done_ == total_) : table_.summary());
  if (done_ < total_)
    print_warning(concat("interrupted after ", done_, " of ", format_count(total_, "point")));
  if (plot_) write_file(choice_.plot, {plot_->to_svg()});
}

}  // namespace mlc::cli
