#include "report/text_report.h"

#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr size_t kLongestEcho = 200;

std::string report_line(std::string_view heading, std::string_view value) {
  return concat(align_left(heading, 10), ' ', value, '\n');
}

std::string describe_passes(const std::vector<PassRecord>& passes) {
  std::string text = "Passes\n";
  for (size_t i = 0; i < passes.size(); ++i) {
    const bool unchanged = i > 0 && passes[i].tree == passes[i - 1].tree;
    text += concat("  ", passes[i].pass, unchanged ? ": no change" : ":\n    " + passes[i].tree, '\n');
  }
  return text;
}

std::string describe_step(const Explanation& explanation, size_t index) {
  const StepDescription& step = explanation.steps[index];
  std::string cost = format_flops(step.flops);
  if (!explanation.step_seconds.empty()) {
    const double seconds = explanation.step_seconds[index];
    cost += concat(" in ", format_seconds(seconds));
    if (step.flops > 0 && seconds > 0)
      cost += concat(", ", format_rounded(step.flops / seconds / 1e9), " GFLOPS");
    cost += concat(", ", format_percent(explanation.share_of_time(index)), " of the time");
  }
  std::string text =
      concat("Step ", index + 1, ": ", step.operation, "\n  ", cost, "\n  schedule: ", step.schedule, '\n');
  for (const std::string& detail : step.details) text += concat("  ", detail, '\n');
  return text;
}

std::string describe_explanation(const Explanation& explanation) {
  std::string text = describe_passes(explanation.passes) + '\n';
  for (size_t step = 0; step < explanation.steps.size(); ++step)
    text += describe_step(explanation, step) + '\n';
  return text;
}

std::string describe_einsum(const Report& report) {
  std::string text = report.explanation ? describe_explanation(*report.explanation) : "";
  if (!report.name.empty()) text += report_line("name", shorten(report.name, kLongestEcho));
  text += report_line("einsum", shorten(report.expr, kLongestEcho));
  if (report.explanation && report.path.size() > 1) {
    text += report_line(
        "path", join(report.path, ",", [](const auto& step) { return concat('(', join(step, ","), ')'); }));
  }
  text += report_line("output", concat(format_shape(report.output_shape), ' ', name_of(report.dtype)));
  if (report.value) text += report_line("value", format_scalar(*report.value, report.dtype));
  return text;
}

std::string describe_constants(const Constants& constants) {
  return concat(format_bytes(static_cast<double>(constants.bytes)), " kept",
                constants.seconds ? concat(", prepared once in ", format_seconds(*constants.seconds)) : "");
}

std::string describe_program(const ProgramReport& program, const Report& report) {
  std::string text = program.explanation ? *program.explanation + '\n' : "";
  const std::string sizes = join(
      program.symbols, "", [](const auto& symbol) { return concat(", ", symbol.first, '=', symbol.second); });
  text += report_line("program", shorten(program.file + sizes, kLongestEcho));
  for (const auto& [tensor, shape] : program.outputs) {
    text += report_line("output", concat(tensor, ' ', format_shape(shape), ' ', name_of(report.dtype)));
  }
  return text;
}

std::string describe_savings(const ProgramReport& program, double flops) {
  const std::string dense = format_flops(program.dense_plan_flops);
  if (flops >= program.dense_plan_flops) return dense + ", of which nothing is saved";
  if (flops == 0) return dense + ", all of which is saved";
  return concat(dense, ", ", format_rounded(program.dense_plan_flops / flops), " times the plan's");
}

std::string describe_timing(const Timing& timing) {
  if (timing.reps == 1 && timing.calls_per_rep == 1) return format_seconds(timing.median) + ", one run";
  return concat(format_seconds(timing.median), " median, ", format_seconds(timing.min), " min, of ",
                format_count(timing.reps, "repetition"),
                timing.calls_per_rep > 1 ? concat(" of ", timing.calls_per_rep, " calls") : "");
}

std::string describe_tuning(const Tuning& tuning) {
  const std::string timed = concat(format_count(tuning.candidates, "schedule"), " timed; ");
  if (tuning.tuned_seconds == tuning.untuned_seconds) return timed + "none beat the planner's";
  return concat(timed, "the best took ", format_seconds(tuning.tuned_seconds), ", and the planner's ",
                format_seconds(tuning.untuned_seconds));
}

std::string describe_speed(const Report& report) {
  // Today's CPUs do some ten operations in the time that one byte takes to come from memory.
  constexpr double kFlopsForEachByte = 10;
  if (report.program) return format_rounded(report.gflops()) + " GFLOPS";
  if (report.work.slices > 1 && report.work.flops_executed > 1.1 * report.flops) {
    return concat(format_rounded(report.gflops()), " GFLOPS, or ", format_rounded(report.executed_gflops()),
                  " with the work that slices repeat");
  }
  std::string bandwidth = format_rounded(report.gbs()) + " GB/s";
  if (report.flops == 0) return bandwidth;
  const bool memory_bound = report.flops < kFlopsForEachByte * report.bytes;
  return concat(format_rounded(report.gflops()), " GFLOPS", memory_bound ? ", " + bandwidth : "");
}

std::string describe_check(const CheckResult& check) {
  return concat(outcome_of(check), ", max error ", format_general(check.max_error, 2), ", on ",
                check.sampled ? "a sample of " : "all ", format_count(check.checked_elements, "element"),
                check.used_stand_in ? ", and on stand-in data" : "");
}

std::string quote_for_shell(const std::string& word) {
  constexpr std::string_view kSpecial = " \t\n\"'\\$`&;|<>()[]{}*?#~!";
  std::string quoted;
  for (const char letter : word)
    quoted += concat(kSpecial.find(letter) != std::string::npos ? "\\" : "", letter);
  return quoted;
}

std::string describe_dump(const Dump& dump) {
  std::string text = report_line("dump", concat(format_count(dump.kernel_count, "kernel"), ", listed in ",
                                                dump.folder, "manifest.json"));
  if (dump.kernel_count == 0) return text;
  return text + report_line("read with", concat(facts_of(dump.target).objdump, ' ',
                                                quote_for_shell(dump.folder), "*.bin"));
}

std::string describe_caches(const Caches& caches) {
  const auto size = [](int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  return concat("L1 ", size(caches.l1), " and L2 ", size(caches.l2), " a core, ",
                caches.l3 > 0
                    ? concat("L3 ", size(caches.l3), " for ", format_count(caches.cores_per_l3, "core"))
                    : "no L3");
}

std::string describe_threads(const Report& report) {
  const int used = report.timing ? report.timing->threads : report.threads;
  return concat(report.ranks ? format_count(*report.ranks, "rank") + " of " : "",
                format_count(report.threads, "thread"),
                used < report.threads ? concat(" (", used, " used)") : "");
}

std::string describe_target(Target target, Target native) {
  if (target == native) return concat(name_of(target), " (native)");
  return concat(name_of(target), host_can_run(target) ? "" : " (compiled, not run)");
}

std::string describe_slices(const Report& report) {
  const Workload& work = report.work;
  const std::string own = report.part.count > 1
                              ? concat("part ", report.part.index + 1, '/', report.part.count, " runs ",
                                       format_amount(work.slices_executed), " of ")
                              : "";
  return concat(own, format_amount(work.slices), work.slices == 1 ? " slice" : " slices", ", ",
                format_flops(work.flops_executed), " executed");
}

bool has_slices(const Report& report) { return report.work.slices > 1 || report.part.count > 1; }

std::string describe_workspace(const Report& report) {
  if (!report.obstacle.empty()) return "too large to run";
  return format_bytes(static_cast<double>(report.workspace_bytes)) + " of workspace";
}

std::string describe_estimate(double seconds) {
  return concat("not run; estimated at ", seconds < 60 ? format_seconds(seconds) : format_duration(seconds));
}

}  // namespace

std::string describe_work(const Report& report) {
  return concat(format_flops(report.flops), ", ", has_slices(report) ? describe_slices(report) + ", " : "",
                describe_workspace(report));
}

std::string format_text_report(const Report& report) {
  std::string text = report.program ? describe_program(*report.program, report) : describe_einsum(report);
  text += report_line("target", concat(name_of(report.target), ", ", describe_threads(report),
                                       ", planned for ", shorten(report.machine, kLongestEcho)));
  text += report_line("plan", concat(format_flops(report.flops), ", ", describe_workspace(report),
                                     ", compiled in ", format_seconds(report.compile_seconds)));
  if (has_slices(report)) text += report_line("slices", describe_slices(report));
  if ((has_slices(report) || report.is_dry_run) && report.work.largest_intermediate > 0)
    text += report_line(
        "largest", concat("intermediate of ", format_amount(report.work.largest_intermediate), " elements"));
  if (const auto& program = report.program) {
    text += report_line("dense", describe_savings(*program, report.flops));
    const std::optional<double>& seconds = program->preprocess_seconds;
    if (seconds) text += report_line("preprocess", format_seconds(*seconds) + ", one run");
  }
  if (report.constants) text += report_line("constants", describe_constants(*report.constants));
  if (report.tuning) text += report_line("tuned", describe_tuning(*report.tuning));
  if (report.timing) {
    text += report_line("time", describe_timing(*report.timing));
    text += report_line("speed", describe_speed(report));
  } else if (report.is_dry_run) {
    text += report_line("time", describe_estimate(report.estimated_seconds));
  } else if (!report.exported) {
    text += report_line("time", concat("not run: this CPU cannot run ", name_of(report.target), " code"));
  }
  if (report.check) text += report_line("check", describe_check(*report.check));
  if (report.dump) text += describe_dump(*report.dump);
  if (const auto& exported = report.exported) {
    const std::string files = concat(" in ", exported->source, " and ", exported->header);
    text += report_line("emitted",
                        concat("the function ", exported->function, exported->header.empty() ? "" : files));
  }
  return text;
}

std::string format_text_info(const HostInfo& host) {
  std::string text = report_line("cpu", host.cpu) + report_line("caches", describe_caches(host.caches));
  text += report_line("profile", concat(host.machine, ", with these caches"));
  text += report_line("targets", join(kAllTargets, ", ",
                                      [&](Target target) { return describe_target(target, host.native); }));
  text += report_line("threads", concat(host.threads));
  if (!kHasLoops) text += report_line("build", "without isl, so without loop nests and STUR");
  for (const HostInfo::Peak& peak : host.peaks) {
    text += report_line("FMA peak",
                        concat(name_of(peak.target), ": ", format_rounded(peak.float32_gflops),
                               " GFLOPS in float32, ", format_rounded(peak.float64_gflops), " in float64"));
  }
  return text + report_line("bandwidth", format_rounded(host.bandwidth_gbs) + " GB/s");
}

}  // namespace mlc::cli
