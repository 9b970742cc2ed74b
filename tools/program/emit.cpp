#include "program/emit.h"

#include "io/destination.h"
#include "io/write_file.h"
#include "loops/ir/print.h"
#include "loops/source/source.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

/// Loops are those that the JIT runs, if it has its sizes.
stur::Backend backend_for(const Request& request) {
  if (request.emission->form == Emission::Form::Cuda) return stur::Backend::Cuda;
  const bool has_sizes = request.options.sizes.size() == request.program.symbols.size();
  return request.emission->form == Emission::Form::Loops && has_sizes ? stur::Backend::Jit
                                                                      : stur::Backend::Cpp;
}

std::string text_of(const stur::Compilation& compilation, const Emission& emission) {
  const ir::SourceOptions source{.preprocessing = compilation.preprocessing, .with_main = emission.with_main};
  if (emission.form == Emission::Form::Cpp) return ir::emit_cpp(compilation.main, source);
  if (emission.form == Emission::Form::Cuda) return ir::emit_cuda(compilation.main, source);
  if (!compilation.preprocessing) return ir::to_string(compilation.main);
  return concat("@preprocess_start\n", ir::to_string(*compilation.preprocessing), "@preprocess_end\n\n",
                ir::to_string(compilation.main));
}

}  // namespace

void emit(const Request& request) {
  const Emission& emission = *request.emission;
  check_writable(emission.file);
  stur::Options options = request.options;
  options.backend = backend_for(request);
  const stur::Compilation compilation = stur::compile(request.program, options);
  const std::string text = text_of(compilation, emission);
  if (!request.runs) {  // Or else the report tells all this.
    for (const std::string& warning : compilation.warnings) print_warning(warning);
    if (options.explain) print(compilation.explanation, request.report_stream);
  }
  write_file(emission.file, text);
}

}  // namespace mlc::cli
