#include <fnmatch.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "bench/baseline.h"
#include "bench/outputs.h"
#include "bench/roofs.h"
#include "command.h"
#include "job/run.h"
#include "spec/settings.h"
#include "spec/spec_file.h"
#include "spec/values.h"
#include "support/context.h"
#include "support/suggest.h"

namespace mlc::cli {
namespace {

constexpr double kDefaultMaxSlowdown = 1.25;

volatile std::sig_atomic_t stop_requested = 0;

/// The first signal lets the current point finish and the outputs be completed. A second ends the process.
void stop_gently_on(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { stop_requested = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(signal, &action, nullptr);
}

bool matches(const std::string& name, const std::string& filter) {
  if (filter.find_first_of("*?[") != std::string::npos && fnmatch(filter.c_str(), name.c_str(), 0) == 0)
    return true;
  return name.find(filter) != std::string::npos;
}

Suite chosen_suite(const Arguments& arguments) {
  if (!arguments.operand) throw_bad_value("no suite given, such as samples/everyday.json");
  Suite suite = read_suite(*arguments.operand);
  if (arguments.has("filter")) {
    const std::vector<std::string>& filters = arguments.options.at("filter");
    std::erase_if(suite.cases, [&](const Case& item) {
      return std::ranges::none_of(filters,
                                  [&](const auto& filter) { return matches(item.spec.name, filter); });
    });
    if (suite.cases.empty())
      throw_bad_value(concat("--filter: no case matches ", join(filters, " or ", quote)));
  }
  for (Case& item : suite.cases) {
    apply_options(arguments, item.spec);
    std::erase_if(item.sweeps, [&](const Sweep& sweep) { return arguments.has(sweep.setting); });
  }
  return suite;
}

std::optional<Baseline> chosen_baseline(const Arguments& arguments) {
  const std::optional<std::string> path = arguments.value("baseline");
  const std::optional<std::string> limit = arguments.value("max-slowdown");
  if (!path && limit) throw_bad_value("--max-slowdown needs --baseline");
  if (!path) return std::nullopt;
  const double max_slowdown =
      limit ? with_context("--max-slowdown", [&] { return parse_real(*limit); }) : kDefaultMaxSlowdown;
  if (max_slowdown <= 0) throw_bad_value("--max-slowdown is a ratio of times above 0, such as 1.25");
  return Baseline(*path, max_slowdown);
}

/// Empty if the option was not given.
std::string output_path(const Arguments& arguments, std::string_view option) {
  const std::optional<std::string> path = arguments.value(option);
  if (!path) return "";
  if (path->empty()) throw_bad_value(concat("--", option, ": the name is empty"));
  if (*path == "-") return *path;
  for (const std::optional<std::string>& input : {arguments.operand, arguments.value("baseline")}) {
    std::error_code ignored;
    if (!input || !std::filesystem::equivalent(*path, *input, ignored)) continue;
    throw_bad_value(concat("--", option, " would overwrite '", *input, "'"));
  }
  return *path;
}

/// Does not repeat the tuning, the check or the files.
Timing time_again(Spec spec, const Report& report) {
  if (std::exchange(spec.tune_seconds, 0) > 0) {
    spec.path = {Path::Search::Given, report.path};
    spec.schedule = report.schedule;
  }
  spec.check = false;
  spec.json = true;  // Makes an export run.
  spec.explain = false;
  spec.dump.clear();
  spec.save_spec.clear();
  // An export has a plan of its own, which is the one to time.
  if (spec.emits()) spec.emit_to = "/dev/null";
  // Not cleared, since a job with an output is timed in another way.
  if (!spec.output.empty()) spec.output = "/dev/null";
  return *run_spec(spec).timing;
}

Row run_point(const Case& item, int64_t point, Roofs& roofs, std::optional<Baseline>& baseline) {
  Row row{.name = item.spec.name,
          .swept = item.swept_sizes(point),
          .swept_settings = item.swept_settings(point),
          .fault = item.fault};
  if (row.fault) return row;
  try {
    const Spec spec = item.spec_at(point);
    Report& report = row.report.emplace(run_spec(spec));
    if (baseline)
      row.baseline = baseline->compare(report, row.swept_settings, [&] { return time_again(spec, report); });
    row.roof = roofs.roof_over(report);
  } catch (const std::exception& error) {
    row.fault = fault_of(error);
  }
  return row;
}

ExitStatus run_bench(const Arguments& arguments) {
  const Suite suite = chosen_suite(arguments);
  std::optional<Baseline> baseline = chosen_baseline(arguments);
  BenchOutputs outputs(suite, {.json = arguments.has("json"),
                               .has_baseline = baseline.has_value(),
                               .csv = output_path(arguments, "csv"),
                               .plot = output_path(arguments, "plot")});
  stop_gently_on(SIGINT);
  stop_gently_on(SIGTERM);

  Roofs roofs;
  ExitStatus status = ExitStatus::Success;
  for (size_t index = 0; index < suite.cases.size(); ++index) {
    for (int64_t point = 0; point < suite.cases[index].point_count() && stop_requested == 0; ++point) {
      const Row row = run_point(suite.cases[index], point, roofs, baseline);
      outputs.add(index, row);
      status = std::max(status, row.status());
    }
  }
  outputs.finish();
  if (stop_requested != 0) return ExitStatus::Interrupted;
  if (baseline) baseline->check_comparability();
  return status;
}

}  // namespace

Command bench_command() {
  std::vector<Option> options = {
      {"filter", "TEXT", "Only cases whose name contains this, or matches it as a glob; may be repeated"},
      {"csv", "FILE", "Write a row for each point; - is stdout"},
      {"plot", "FILE", "Draw the results as SVG"},
      {"baseline", "FILE", "Compare the times with those of an earlier --json"},
      {"max-slowdown", "RATIO", "Exit 1 if a point takes more than this times its baseline [1.25]"}};
  for (const char* name : {"json", "check", "threads", "reps", "machine", "target", "tune"})
    options.push_back(find_setting(name)->option);
  return {.name = "bench",
          .summary = "Run a suite of einsums, with sweeps over sizes and settings",
          .operand = Option{"suite", "", "A JSON suite, or - for stdin"},
          .options = options,
          .examples =
              "  mlc bench samples/everyday.json --check --plot everyday.svg\n"
              "  mlc bench samples/networks.json --json > old.json\n"
              "  mlc bench samples/networks.json --baseline old.json --max-slowdown 1.25",
          .run = run_bench};
}

}  // namespace mlc::cli
