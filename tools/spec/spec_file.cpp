#include "spec/spec_file.h"

#include <algorithm>

#include "spec/settings.h"
#include "spec/values.h"
#include "support/context.h"
#include "support/json.h"
#include "support/read_file.h"
#include "support/suggest.h"

namespace mlc::cli {
namespace {

/// A key with the value null counts as absent.
bool has(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

[[noreturn]] void throw_expected(std::string_view expected, const Json& value) {
  throw_bad_value(concat("expected ", expected, ", not ", quote(value.dump())));
}

void check_object_keys(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) throw_expected("an object in { }", object);
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) > 0) continue;
    throw_bad_value(concat("unknown key ", quote(item.key()), suggest_if_misspelled(item.key(), known)));
  }
}

/// A single value as it would be typed after an option, so that 4 and "4" are alike.
std::string text_of(const Json& value) {
  if (value.is_structured()) throw_expected("a single value", value);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::vector<int64_t> sizes_of(const Json& list) {
  if (!list.is_array()) throw_expected("a list of numbers", list);
  std::vector<int64_t> sizes;
  for (const Json& size : list) sizes.push_back(parse_size(text_of(size)));
  return sizes;
}

std::vector<std::vector<int64_t>> size_lists_of(const Json& lists) {
  if (!lists.is_array()) throw_expected("a list of lists", lists);
  std::vector<std::vector<int64_t>> sizes;
  for (const Json& list : lists) sizes.push_back(sizes_of(list));
  return sizes;
}

/// numpy.einsum_path puts its own name before the pairs.
Path path_of(Json steps) {
  if (steps.is_array() && !steps.empty() && steps.front() == "einsum_path") steps.erase(0);
  return path_of_steps(size_lists_of(steps));
}

void check_point_count(int64_t count) {
  if (count <= kMaxPoints) return;
  throw Failure(Cause::LimitExceeded, concat("the sweep has ", count, " points; the limit is ", kMaxPoints));
}

Sweep sweep_of_range(const std::string& label, const Json& range) {
  check_object_keys(range, {"from", "to", "step"});
  if (!range.contains("from") || !range.contains("to")) throw_expected(R"(both "from" and "to")", range);
  const int64_t from = parse_size(text_of(range["from"]));
  const int64_t to = parse_size(text_of(range["to"]));
  const int64_t step = range.contains("step") ? parse_whole(text_of(range["step"]), 1, kMaxSize) : 1;
  return {.label = label, .count = from <= to ? (to - from) / step + 1 : 0, .from = from, .step = step};
}

void read_named_size(const std::string& label, const Json& size, Case& into) {
  if (!size.is_structured()) {
    std::get<NamedDims>(into.spec.sizes)[label] = parse_size(text_of(size));
    return;
  }
  into.sweeps.push_back(size.is_array() ? Sweep{label, std::ssize(size), sizes_of(size)}
                                        : sweep_of_range(label, size));
  if (into.sweeps.back().count == 0) throw_expected("at least one size", size);
  check_point_count(into.point_count());
}

void read_dims(const Json& dims, Case& into) {
  if (dims.is_array()) {
    into.spec.sizes = sizes_of(dims);
    return;
  }
  into.spec.sizes = NamedDims();
  for (const auto& item : dims.items()) {
    with_context(quote(item.key()), [&] { read_named_size(item.key(), item.value(), into); });
  }
}

std::string replace_letter(std::string text, char from, char to) {
  std::ranges::replace(text, from, to);
  return text;
}

std::vector<std::string> spec_keys() {
  std::vector<std::string> keys = {"expr", "inputs"};
  for (const Setting& setting : all_settings()) {
    keys.push_back(replace_letter(std::string(setting.option.name), '-', '_'));
  }
  return keys;
}

void read_key(const std::string& key, const Json& value, Case& into) {
  Spec& spec = into.spec;
  if (key == "name") {
    spec.name = text_of(value);
  } else if (key == "expr") {
    spec.expr = text_of(value);
  } else if (key == "inputs" || key == "input") {
    for (const Json& name : value) find_setting("input")->apply(spec, text_of(name));
  } else if (key == "schedule" && value.is_array()) {
    for (const Json& line : value) find_setting("schedule")->apply(spec, text_of(line));
  } else if (key == "dims" && value.is_structured()) {
    read_dims(value, into);
  } else if (key == "shapes" && value.is_structured()) {
    spec.sizes = size_lists_of(value);
  } else if (key == "path" && value.is_structured()) {
    spec.path = path_of(value);
  } else {
    find_setting(replace_letter(key, '_', '-'))->apply(spec, text_of(value));
  }
}

void resolve_file_names(const std::string& folder, Spec& spec) {
  const auto resolve = [&folder](std::string& name) {
    if (!name.empty() && !name.starts_with('/')) name = folder + name;
  };
  for (std::string& input : spec.inputs) resolve(input);
  for (std::string* name : {&spec.init, &spec.dump}) resolve(*name);
  for (std::string* name : {&spec.output, &spec.save_spec, &spec.emit_to}) {
    if (*name != "-") resolve(*name);
  }
}

Case read_case(const Json& object, const std::string& folder) {
  check_object_keys(object, spec_keys());
  if (has(object, "dims") && has(object, "shapes")) throw_bad_value("give 'dims' or 'shapes', not both");
  if (has(object, "input") && has(object, "inputs")) throw_bad_value("give 'input' or 'inputs', not both");
  if (has(object, "inputs") && object["inputs"].is_object())
    throw_expected("a list of inputs", object["inputs"]);

  Case read;
  for (const auto& item : object.items()) {
    if (item.value().is_null()) continue;
    with_context(quote(item.key()), [&] { read_key(item.key(), item.value(), read); });
  }
  resolve_file_names(folder, read.spec);
  // In any other spec, the name is only a title.
  if (read.spec.emits()) read.spec.emitted_name = read.spec.name;
  return read;
}

std::string name_of_case(const Json& object, size_t index) {
  for (const char* key : {"name", "expr"}) {
    if (has(object, key) && object[key].is_primitive()) return text_of(object[key]);
  }
  return concat("case ", index + 1);
}

Case read_case_or_fault(const Json& object, const std::string& folder) {
  try {
    return read_case(object, folder);
  } catch (const Failure& failure) {
    return {.fault = fault_of(failure)};
  }
}

template <typename Parse>
auto read_json_file(const std::string& path, const Parse& parse) {
  return with_context(path == "-" ? "standard input" : path, [&] {
    return parse(read_file(path, kMaxSpecBytes).view, path.substr(0, path.rfind('/') + 1));
  });
}

}  // namespace

Spec parse_spec(std::string_view saved, const std::string& folder) {
  const Json object = parse_json(saved);
  if (object.contains("cases")) throw_bad_value("it is a suite; run it with 'mlc bench'");
  const Case read = read_case(object, folder);
  if (read.sweeps.empty()) return read.spec;
  throw_bad_value(
      concat("label ", quote(read.sweeps[0].label), " has several sizes; 'mlc bench' runs sweeps"));
}

Suite parse_suite(std::string_view saved, const std::string& folder) {
  const Json object = parse_json(saved);
  if (object.contains("expr")) throw_bad_value(R"(it is one spec; a suite is {"cases": [spec, ...]})");
  check_object_keys(object, {"about", "cases"});
  if (!object.contains("cases") || !object["cases"].is_array() || object["cases"].empty()) {
    throw_bad_value("a suite needs 'cases', a list of at least one spec");
  }
  Suite suite;
  if (has(object, "about")) suite.about = with_context("'about'", [&] { return text_of(object["about"]); });
  int64_t points = 0;
  for (const Json& item : object["cases"]) {
    Case read = read_case_or_fault(item, folder);
    read.spec.name = name_of_case(item, suite.cases.size());
    check_point_count(points += read.point_count());
    suite.cases.push_back(std::move(read));
  }
  return suite;
}

Spec read_spec(const std::string& path) { return read_json_file(path, parse_spec); }

Suite read_suite(const std::string& path) { return read_json_file(path, parse_suite); }

}  // namespace mlc::cli
