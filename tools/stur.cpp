#include "command.h"
#include "spec/settings.h"
#include "support/failure.h"

#ifndef MLC_WITHOUT_LOOPS
#include "program/emit.h"
#include "program/request.h"
#include "program/run_program.h"
#include "report/print_report.h"
#endif

namespace mlc::cli {
namespace {

#ifdef MLC_WITHOUT_LOOPS
ExitStatus run_stur(const Arguments& /*arguments*/) {
  throw Failure(Cause::InvalidOption,
                "this mlc was built without isl, which STUR programs need; install isl 0.25 or later "
                "(libisl-dev on Debian) and build mlc again");
}
#else
ExitStatus run_stur(const Arguments& arguments) {
  const Request request = read_request(arguments);
  for (const std::string& warning : request.program.warnings) print_warning(warning);
  if (request.emission) emit(request);
  if (!request.runs) return ExitStatus::Success;
  return print_report(run_program(request), request.spec.json, request.report_stream);
}
#endif

}  // namespace

Command stur_command() {
  std::vector<Option> options = {
      {"set", "NAME=VALUE", "Symbols and scalar inputs (N=100,lam=0.5) [what the input files imply]"},
      {"input", "NAME=FILE",
       "An input tensor: .npy, FILE.npz:KEY, FILE.safetensors:KEY or raw .bin [random data]", 'i'},
      {"output", "NAME=FILE", "Write an output tensor, as .npy or raw .bin; - is stdout", 'o'},
      {"dtype", "TYPE", "float32 or float64 [float64]"},
      {"only-computation", "", "Compute the unique elements, and do not copy them to the redundant ones"},
      {"schedule", "TEXT", "Steps for a tensor's loops, such as \"y: parallel(i)\" [automatic]"},
      {"emit", "FORM", "Print the program as loops, cpp or cuda, instead of running it"},
      {"emit-to", "FILE", "Write that to a file"},
      {"init-tensors", "", "Add a main that takes the symbols from argv, fills the inputs and times fn"},
      {"explain", "", "Show the inferred sets, and the operations saved against dense"}};
  for (const std::string_view shared : {"memory-limit", "machine", "target", "threads", "reps", "seed",
                                        "check", "dump", "perf-map", "json"}) {
    options.push_back(find_setting(shared)->option);
  }
  return {.name = "stur",
          .summary = "Compile a STUR program on structured tensors, run it and report its speed",
          .operand = Option{"file", "", "A STUR program, or - for stdin"},
          .options = options,
          .examples =
              "  mlc stur covariance.stur --set ROWS=4096,FEATURES=1024 --check\n"
              "  mlc stur covariance.stur --input data=x.npy --output gram=g.npy\n"
              "  mlc stur covariance.stur --emit cpp --init-tensors --emit-to covariance.cpp",
          .run = run_stur};
}

}  // namespace mlc::cli
