#include "program/run_program.h"

#include <algorithm>
#include <cstring>

#include "isa/host.h"
#include "job/kernel_files.h"
#include "job/memory.h"
#include "job/run.h"
#include "loops/jit/compiled_program.h"
#include "program/storage.h"
#include "spec/values.h"
#include "stur/brute_force.h"
#include "support/buffer.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// A STUR program as machine code.
struct Executable {
  explicit Executable(const Request& request)
      : loops(stur::compile(request.program, request.options)),
        main(loops.main, request.options.machine.target, request.options.machine.threads) {
    const Machine& machine = request.options.machine;
    if (loops.preprocessing) preprocessing.emplace(*loops.preprocessing, machine.target, machine.threads);
  }

  int64_t workspace_bytes() const {
    return std::max(main.workspace_bytes(), preprocessing ? preprocessing->workspace_bytes() : 0);
  }

  std::vector<KernelListing> listings() const {
    std::vector<KernelListing> kernels;
    if (preprocessing) kernels = preprocessing->listings();
    for (KernelListing& kernel : kernels) kernel.name.insert(0, "preprocess_");
    std::ranges::copy(main.listings(), std::back_inserter(kernels));
    return kernels;
  }

  stur::Compilation loops;
  jit::CompiledProgram main;
  std::optional<jit::CompiledProgram> preprocessing;
};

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
  const Buffer workspace(executable.workspace_bytes());
  std::memset(workspace.data(), 0, workspace.size());
  const auto timer_of = [&](const jit::CompiledProgram& code, const ir::Program& loops) {
    return [&code, &workspace, arguments = storage.arguments_of(loops)](int64_t calls) {
      const Stopwatch stopwatch;
      for (int64_t call = 0; call < calls; ++call) code.run(arguments, workspace.data());
      return stopwatch.seconds();
    };
  };
  if (executable.preprocessing) {
    report.program->preprocess_seconds =
        timer_of(*executable.preprocessing, *executable.loops.preprocessing)(1);
  }
  report.timing = time_as_asked(request.spec, timer_of(executable.main, executable.loops.main));
}

void run_executable(const Request& request, const Executable& executable, Storage& storage, Report& report) {
  room_beyond(checked_add(storage.bytes(), Buffer::footprint(executable.workspace_bytes())), report.threads,
              "the inputs, the outputs and the workspace");
  storage.load(report.warnings);
  if (request.spec.perf_map) add_to_perf_map(executable.listings());
  time_executable(request, executable, storage, report);

  stur::Run run{.sizes = request.options.sizes, .dtype = request.dtype, .arrays = storage.arrays()};
  if (request.options.only_computation) run.is_left_out = executable.loops.is_redundant;
  if (request.spec.check) {
    const stur::Verdict verdict = stur::check_by_brute_force(request.program, run, request.spec.seed);
    report.check = verdict;
    report.check_fault += ": " + verdict.worst_element;
    if (verdict.checked_elements == 0) report.warnings.emplace_back("--check found no element to compare");
  }
  std::vector<FileContent> outputs;
  for (const auto& [tensor, path] : request.outputs) {
    const Shape shape = request.shape_of(request.program.tensor(tensor));
    outputs.push_back(array_file_content(path, request.dtype, shape, run.arrays.at(tensor)));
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
  if (spec.explain) report.program->explanation = executable.loops.explanation;
  check_memory_limit(spec, report.workspace_bytes);
  if (!spec.dump.empty()) report.dump = dump_kernels(spec.dump, executable.listings(), report.target);
  if (host_can_run(report.target)) run_executable(request, executable, storage, report);
  return report;
}

}  // namespace mlc::cli
