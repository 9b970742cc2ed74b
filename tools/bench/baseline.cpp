#include "bench/baseline.h"

#include "io/context.h"
#include "report/format.h"
#include "report/json_report.h"
#include "spec/json.h"

namespace mlc::cli {

Baseline::Baseline(std::string path, double max_slowdown)
    : path_(std::move(path)), max_slowdown_(max_slowdown) {
  with_context(concat("baseline '", path_, "'"), [this] { read(); });
}

void Baseline::read() {
  constexpr int64_t kMaxBaselineBytes = int64_t{1} << 30;
  const Json results = parse_json(read_file(path_, kMaxBaselineBytes).view);
  try {
    if (const int version = results.at("version"); version != kFormatVersion) {
      throw_unreadable(concat("it has format version ", version, ", and this mlc reads ", kFormatVersion));
    }
    for (const Json& row : results.at("cases")) {
      if (row.contains("error") || row.at("seconds").is_null()) continue;
      const double seconds = row.at("seconds").at("median");
      if (seconds <= 0) throw_unreadable("it has a time that is not above 0");
      seconds_.emplace(Key(row.at("name").get<std::string>(), row.at("dtype").get<std::string>(),
                           row.at("shapes").get<Shapes>()),
                       seconds);
    }
  } catch (const Json::exception&) {
    throw_unreadable("it is not what 'mlc bench --json' writes");
  }
}

std::optional<BaselineVerdict> Baseline::compare(const Report& report) {
  const auto [first, last] = seconds_.equal_range(Key(report.name, name_of(report.dtype), report.shapes));
  if (first == last || !report.timing) {
    ++missed_;
    return std::nullopt;
  }
  ++compared_;
  const double seconds = seconds_.extract(first).mapped();
  const double slowdown = report.timing->median / seconds;
  return BaselineVerdict{seconds, slowdown, slowdown <= max_slowdown_};
}

void Baseline::check_coverage() const {
  if (missed_ == 0) return;
  if (compared_ == 0) {
    throw_bad_value(
        concat("no point could be compared: none that ran has its name, type and shapes in '", path_, "'"));
  }
  print_warning(concat("'", path_, "' has no time for ", format_count(missed_, "point")));
}

}  // namespace mlc::cli
