#include "spec/read_sweep.h"

#include <algorithm>
#include <cmath>

#include "exec/thread_supply.h"
#include "spec/json_values.h"
#include "spec/values.h"
#include "support/arithmetic.h"

namespace mlc::cli {
namespace {

/// Each is rounded from the exact product, so that errors do not add up. One that repeats is left out.
std::vector<int64_t> geometric_steps(int64_t from, int64_t to, double factor) {
  // This also bounds the steps, to a few thousand.
  constexpr double kLeastFactor = 1.01;
  if (factor < kLeastFactor) throw_bad_value(R"("factor" must be at least 1.01)");
  if (from == 0) throw_bad_value(R"(a range with a "factor" cannot start from 0)");
  std::vector<int64_t> numbers;
  for (int power = 0;; ++power) {
    const double rounded = std::round(static_cast<double>(from) * std::pow(factor, power));
    if (rounded > static_cast<double>(to)) return numbers;
    const auto number = static_cast<int64_t>(rounded);
    if (numbers.empty() || number > numbers.back()) numbers.push_back(number);
  }
}

Sweep sweep_of_list(std::vector<int64_t> numbers) {
  return {.count = std::ssize(numbers), .listed = std::move(numbers)};
}

Sweep sweep_of_range(const Json& range, int64_t least, int64_t most) {
  check_object_keys(range, {"from", "to", "step", "factor"});
  if (!has_key(range, "from") || !has_key(range, "to")) throw_expected(R"(both "from" and "to")", range);
  const int64_t from = parse_whole(text_of(range["from"]), least, most);
  const int64_t to = parse_whole(text_of(range["to"]), least, most);
  if (has_key(range, "factor")) {
    if (has_key(range, "step")) throw_bad_value(R"(give "step" or "factor", not both)");
    return sweep_of_list(geometric_steps(from, to, parse_real(text_of(range["factor"]))));
  }
  const int64_t step = has_key(range, "step") ? parse_whole(text_of(range["step"]), 1, kMaxSize) : 1;
  return {.count = from <= to ? (to - from) / step + 1 : 0, .from = from, .step = step};
}

Sweep sweep_of_numbers(const Json& numbers, int64_t least, int64_t most) {
  if (numbers.is_object()) return sweep_of_range(numbers, least, most);
  std::vector<int64_t> listed;
  for (const Json& number : numbers) listed.push_back(parse_whole(text_of(number), least, most));
  return sweep_of_list(std::move(listed));
}

Sweep sweep_of_choices(std::vector<Sweep::Choice> choices) {
  return {.count = std::ssize(choices), .choices = std::move(choices)};
}

/// `usual_name` refuses a wrong name, and makes "f32" and "float32" one.
Sweep sweep_of_names(const Json& names, std::string_view (*usual_name)(std::string_view)) {
  if (!names.is_array()) throw_expected("a name or a list of names", names);
  std::vector<Sweep::Choice> choices;
  for (const Json& name : names) {
    const std::string usual(usual_name(text_of(name)));
    choices.push_back({usual, usual});
  }
  return sweep_of_choices(std::move(choices));
}

std::string_view usual_dtype_name(std::string_view text) { return name_of(parse_dtype(text)); }

std::string_view usual_target_name(std::string_view text) {
  const std::optional<Target> target = parse_target(text);
  return target ? name_of(*target) : "native";
}

std::string text_of_schedule(const Json& schedule) {
  if (schedule.is_null()) return "";
  return schedule.is_array() ? join(schedule, "\n", text_of) : text_of(schedule);
}

/// A schedule in an object goes by its key, and one in a list by its text.
Sweep sweep_of_schedules(const Json& schedules) {
  if (!schedules.is_structured())
    throw_expected("a list of schedules, or an object of named ones", schedules);
  std::vector<Sweep::Choice> choices;
  for (const auto& item : schedules.items()) {
    const std::string text = text_of_schedule(item.value());
    std::string title = schedules.is_object() ? item.key() : std::string(trim(text));
    if (title.empty() && schedules.is_object()) throw_bad_value("a schedule's name is empty");
    choices.push_back({title.empty() ? "planner" : std::move(title), text});
  }
  return sweep_of_choices(std::move(choices));
}

std::optional<Sweep> sweep_of_values(const std::string& key, const Json& value) {
  if (key == "schedules") return sweep_of_schedules(value);
  if (!value.is_structured()) return std::nullopt;
  if (key == "threads") return sweep_of_numbers(value, 1, kMostThreads);
  if (key == "dtype") return sweep_of_names(value, usual_dtype_name);
  if (key == "target") return sweep_of_names(value, usual_target_name);
  return std::nullopt;
}

}  // namespace

std::vector<std::string> read_tied_labels(const std::string& key) {
  std::vector<std::string> labels;
  for (size_t start = 0; start <= key.size();) {
    const size_t end = std::min(key.find_first_of("=,", start), key.size());
    labels.emplace_back(trim(std::string_view(key).substr(start, end - start)));
    if (labels.back().empty()) throw_bad_value("a label is missing");
    start = end + 1;
  }
  return labels;
}

Sweep read_size_sweep(const std::vector<std::string>& labels, const Json& sizes) {
  Sweep sweep = sweep_of_numbers(sizes, 0, kMaxSize);
  if (sweep.count == 0) throw_expected("at least one size", sizes);
  sweep.labels = labels;
  return sweep;
}

std::optional<Sweep> read_setting_sweep(const std::string& key, const Json& value) {
  std::optional<Sweep> sweep = sweep_of_values(key, value);
  if (!sweep) return std::nullopt;
  if (sweep->count == 0) throw_expected("at least one value", value);
  // A list under "schedule" itself is one schedule's lines.
  sweep->setting = key == "schedules" ? "schedule" : key;
  return sweep;
}

}  // namespace mlc::cli
