#include "program/request.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "exec/team.h"
#include "isa/host.h"
#include "job/job.h"
#include "program/sizes.h"
#include "report/format.h"
#include "spec/settings.h"
#include "spec/values.h"
#include "stur/parse/parse.h"
#include "stur/sizes.h"
#include "support/context.h"
#include "support/read_file.h"
#include "support/saved_text.h"
#include "support/suggest.h"

namespace mlc::cli {
namespace {

stur::Program read_program(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  const std::string text =
      with_context(name, [&] { return decode_to_utf8(read_file(path, 2 * stur::kMaxProgramBytes).view); });
  return stur::parse(text, name);
}

/// The names that an option can give values to.
struct Assignable {
  std::string_view form;
  std::string_view noun;
  std::vector<std::string> names;
};

std::pair<std::string, std::string> split_assignment(std::string_view text, const Assignable& assignable) {
  constexpr size_t kLongestList = 200;
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals + 1 == text.size()) {
    throw_bad_value(concat(quote(text), " is not of the form ", assignable.form));
  }
  const std::string name(trim(text.substr(0, equals)));
  const std::vector<std::string>& known = assignable.names;
  if (std::ranges::count(known, name) > 0) return {name, std::string(text.substr(equals + 1))};
  throw_bad_value(concat("the program has no ", assignable.noun, ' ', quote(name), " (it has ",
                         known.empty() ? "none" : shorten(join(known, ", "), kLongestList), ')',
                         known.size() > 1 ? suggest_if_misspelled(name, known) : ""));
}

template <typename Use>
void for_each_value(const Arguments& arguments, std::string_view option, const Use& use) {
  const auto given = arguments.options.find(option);
  if (given == arguments.options.end()) return;
  for (const std::string& value : given->second) with_context(concat("--", option), [&] { use(value); });
}

void read_values(const Arguments& arguments, Request& request) {
  const stur::Program& program = request.program;
  Assignable settable{"NAME=VALUE", "symbol", program.symbols};
  for (const stur::Tensor& tensor : program.tensors) {
    if (tensor.definition || !stur::array_extents_of(tensor).empty()) continue;
    settable.names.push_back(tensor.name);
    settable.noun = "symbol or scalar input";
  }
  for_each_value(arguments, "set", [&](std::string_view list) {
    while (!trim(list).empty()) {
      const std::string_view item = list.substr(0, list.find(','));
      list.remove_prefix(std::min(item.size() + 1, list.size()));
      const auto [name, value] = split_assignment(item, settable);
      if (program.symbol_positions.contains(name)) {
        request.options.sizes[name] = parse_whole(value, 0, stur::kMaxSymbol);
        continue;
      }
      request.scalars[name] = parse_real(value);
      if (request.dtype == DType::Float32 &&
          std::abs(request.scalars[name]) > std::numeric_limits<float>::max())
        throw_bad_value(concat(quote(value), " is beyond the range of float32"));
    }
  });
}

void read_files(const Arguments& arguments, Request& request) {
  Assignable inputs{"NAME=FILE", "input"};
  Assignable outputs{"NAME=FILE", "output"};
  for (const stur::Tensor& tensor : request.program.tensors) {
    if (!tensor.definition) inputs.names.push_back(tensor.name);
    if (tensor.is_output) outputs.names.push_back(tensor.name);
  }
  ArrayOpener opener;
  for_each_value(arguments, "input", [&](const std::string& text) {
    const auto [tensor, name] = split_assignment(text, inputs);
    if (request.inputs.contains(tensor) || request.scalars.contains(tensor))
      throw_bad_value(concat(quote(tensor), " is given twice"));
    request.inputs[tensor] = is_raw_input(name) ? ArrayFile{name} : opener.open(name);
  });
  for_each_value(arguments, "output", [&](const std::string& text) {
    const auto [tensor, name] = split_assignment(text, outputs);
    request.outputs.emplace(tensor, name);
  });
}

Emission::Form parse_form(const std::string& text) {
  if (text == "loops") return Emission::Form::Loops;
  if (text == "cpp") return Emission::Form::Cpp;
  if (text == "cuda") return Emission::Form::Cuda;
  throw_bad_value(concat("--emit: ", quote(text), " is not loops, cpp or cuda"));
}

std::optional<Emission> read_emission(const Spec& spec, bool with_main) {
  if (!spec.emits()) return std::nullopt;
  Emission emission{.form = parse_form(spec.emit.value_or(spec.emit_to.ends_with(".cu") ? "cuda" : "cpp")),
                    .file = emitted_file(spec),
                    .with_main = with_main};
  if (emission.with_main && emission.form == Emission::Form::Loops) {
    throw_bad_value("--init-tensors adds a main to source code, so it needs --emit cpp or --emit cuda");
  }
  return emission;
}

std::vector<std::string> output_names(const Request& request) {
  std::vector<std::string> names;
  if (request.emission) names.push_back(request.emission->file);
  for (const auto& [tensor, name] : request.outputs) names.push_back(name);
  return names;
}

}  // namespace

int64_t Request::bytes_of(const stur::Tensor& tensor) const {
  return checked_multiply(element_count(shape_of(tensor)), element_bytes(dtype));
}

Request read_request(const Arguments& arguments) {
  if (!arguments.operand) throw_bad_value("no program given; name a .stur file, or - for stdin");
  Request request;
  Spec& spec = request.spec;
  apply_options(arguments, spec);
  if (arguments.has("init-tensors") && !spec.emits()) spec.emit = "cpp";
  request.emission = read_emission(spec, arguments.has("init-tensors"));
  request.dtype = spec.dtype.value_or(DType::Float64);
  if (request.dtype != DType::Float32 && request.dtype != DType::Float64)
    throw_bad_value("--dtype: STUR programs run in float32 or float64");
  request.runs = spec.runs();

  request.program = read_program(*arguments.operand);
  request.options = {.type = request.dtype == DType::Float32 ? ir::Type::Float32 : ir::Type::Float64,
                     .machine = machine_of(spec),
                     .only_computation = arguments.has("only-computation"),
                     .explain = spec.explain};
  Machine& machine = request.options.machine;
  if (request.runs && host_can_run(machine.target)) machine.threads = obtainable_threads(machine.threads);
  request.options.schedule = spec.schedule;
  read_values(arguments, request);
  read_files(arguments, request);
  request.report_stream = report_stream_beside(output_names(request));
  settle_sizes(request);
  return request;
}

}  // namespace mlc::cli
