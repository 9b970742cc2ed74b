#include "program/run_program.h"

#include <algorithm>

#include "io/kernel_files.h"
#include "isa/host.h"
#include "job/memory.h"
#include "job/run.h"
#include "program/check_program.h"
#include "program/draw_inputs.h"
#include "spec/values.h"
#include "stur/sizes.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// As written, without a comment.
std::string_view text_of_rule(const stur::Program& program, const stur::Rule& rule) {
  std::string_view line = program.text;
  line.remove_prefix(line.rfind('\n', rule.position) + 1);
  line = line.substr(0, line.find_first_of("#\n"));
  return trim(line.substr(0, line.find("//")));
}

Report describe_request(const Request& request) {
  Report report{.dtype = request.dtype,
                .target = request.options.machine.target,
                .machine = request.options.machine.profile.name,
                .threads = request.options.machine.threads,
                .program = ProgramReport{.file = request.program.file_name}};
  for (const std::string& symbol : request.program.symbols) {
    report.program->symbols.emplace_back(symbol, request.options.sizes.at(symbol));
  }
  std::vector<std::string_view> rules;
  for (const stur::Tensor* tensor : stur::needed_tensors(request.program)) {
    if (tensor->definition) rules.push_back(text_of_rule(request.program, *tensor->definition));
    if (!tensor->definition) report.shapes.push_back(request.shape_of(*tensor));
    if (tensor->is_output) report.program->outputs.emplace_back(tensor->name, request.shape_of(*tensor));
  }
  report.expr = join(rules, "\n");
  report.output_shape = report.program->outputs.back().second;
  return report;
}

void check_memory_limit(const Spec& spec, int64_t workspace_bytes) {
  if (workspace_bytes <= spec.memory_limit.value_or(kMaxSize)) return;
  throw Failure(Cause::OutOfMemory,
                concat("not enough memory: the program needs ", workspace_bytes,
                       " bytes of workspace, but --memory-limit is ", *spec.memory_limit));
}

void time_executable(const Request& request, const Executable& executable, const Storage& storage,
                     Report& report) {
  const Invocation invocation(executable, storage);
  if (executable.preprocessing) {
    const Stopwatch stopwatch;
    invocation.preprocess();
    report.program->preprocess_seconds = stopwatch.seconds();
  }
  report.timing = time_as_asked(request.spec, [&](int64_t calls) {
    const Stopwatch stopwatch;
    for (int64_t call = 0; call < calls; ++call) invocation.run();
    return stopwatch.seconds();
  });
}

void run_executable(const Request& request, const Executable& executable, Storage& storage, Report& report) {
  room_beyond(executable.bytes_with(storage), report.threads, "the inputs, the outputs and the workspace");
  stur::check_packings(request.program, request.options.sizes);
  storage.load(report.warnings);
  const Execute execute = [&](const Storage& tensors) { executable.run_once(tensors); };
  draw_inputs(request, storage, execute);
  if (request.spec.perf_map) add_to_perf_map(executable.listings());
  time_executable(request, executable, storage, report);

  if (request.spec.check) {
    record_check(check_program(request, executable, storage, execute),
                 !request.inputs.empty() || !request.scalars.empty(), report);
  }
  const std::map<std::string, const void*> arrays = storage.arrays();
  std::vector<FileContent> outputs;
  for (const auto& [tensor, path] : request.outputs) {
    const Shape shape = request.shape_of(request.program.tensor(tensor));
    outputs.push_back(array_file_content(path, request.dtype, shape, arrays.at(tensor)));
  }
  save_if_sound(outputs, report);
}

}  // namespace

Report run_program(const Request& request) {
  const Spec& spec = request.spec;
  Report report = describe_request(request);
  check_target_suffices(spec, report.target);
  for (const auto& [tensor, path] : request.outputs) check_can_save_array(path);
  Storage storage(request);
  if (host_can_run(report.target)) room_beyond(storage.bytes(), report.threads, "the inputs and the outputs");

  const Stopwatch compile_time;
  const Executable executable(request);
  report.compile_seconds = compile_time.seconds();
  report.warnings = executable.loops.warnings;
  report.flops = executable.loops.operations;
  report.workspace_bytes = executable.workspace_bytes();
  report.program->dense_flops = executable.loops.dense_operations;
  report.program->dense_plan_flops = executable.loops.dense_plan_operations;
  if (spec.explain) report.program->explanation = executable.loops.explanation;
  check_memory_limit(spec, report.workspace_bytes);
  if (!spec.dump.empty()) report.dump = dump_kernels(spec.dump, executable.listings(), report.target);
  if (host_can_run(report.target)) run_executable(request, executable, storage, report);
  return report;
}

}  // namespace mlc::cli
