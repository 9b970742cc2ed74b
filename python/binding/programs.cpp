#include "binding/programs.h"

#ifdef MLC_WITHOUT_LOOPS

void mlc::python::define_programs(nanobind::module_& /*module*/) {}

#else

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "binding/arrays.h"
#include "binding/threads.h"
#include "runtime/workspace_pool.h"
#include "stur/executable.h"
#include "stur/parse/parse.h"
#include "stur/sizes.h"
#include "support/saved_text.h"

namespace mlc::python {
namespace {

using ShapesByName = std::map<std::string, Shape>;

/// A program for one set of sizes.
struct SizedProgram {
  SizedProgram(const stur::Program& program, const stur::Options& options)
      : executable(program, options), workspaces(executable.workspace_bytes()) {
    stur::check_packings(program, options.sizes);
    for (const stur::Tensor* tensor : stur::needed_tensors(program)) {
      if (tensor->definition && (tensor->is_output || tensor->is_preprocessed))
        results[tensor->name] = stur::array_shape_of(*tensor, options.sizes);
    }
  }

  void run(const std::map<std::string, nb::object>& arrays) const {
    stur::Addresses tensors;
    for (const auto& [name, array] : arrays) tensors[name] = require_array(array).data;
    run_without_gil(
        [&] { workspaces.lend([&](std::byte* workspace) { executable.run(tensors, workspace); }); });
    workspaces.trim();
  }

  stur::Executable executable;
  WorkspacePool workspaces;
  ShapesByName results;
};

std::unique_ptr<SizedProgram> compile_program(const stur::Program& program, const ShapesByName& inputs,
                                              ir::Sizes sizes, bool is_float32, int threads,
                                              const std::string& schedule, bool only_computation) {
  const Machine machine{default_profile().runnable_target(), default_profile(), threads};
  stur::GivenShapes given;
  for (const auto& [name, shape] : inputs) given[name] = {"the array", shape};
  stur::settle_sizes(program, given, sizes, "call the program with");
  const stur::Options options{.type = is_float32 ? ir::Type::Float32 : ir::Type::Float64,
                              .sizes = sizes,
                              .machine = machine,
                              .only_computation = only_computation,
                              .schedule = schedule};
  std::unique_ptr<SizedProgram> sized;
  run_without_gil([&] { sized = std::make_unique<SizedProgram>(program, options); });
  return sized;
}

template <typename Test>
std::vector<std::string> needed_names(const stur::Program& program, const Test& is_wanted) {
  std::vector<std::string> names;
  for (const stur::Tensor* tensor : stur::needed_tensors(program)) {
    if (is_wanted(*tensor)) names.push_back(tensor->name);
  }
  return names;
}

}  // namespace

void define_programs(nb::module_& module) {
  using stur::Program;
  using stur::Tensor;
  module.attr("MAX_SYMBOL") = stur::kMaxSymbol;
  nb::class_<SizedProgram>(module, "SizedProgram")
      .def_ro("results", &SizedProgram::results)
      .def_prop_ro("warnings", [](const SizedProgram& self) { return self.executable.loops.warnings; })
      .def("run", &SizedProgram::run);
  nb::class_<Program>(module, "Program")
      .def("__init__", [](Program* self,
                          std::string_view text) { new (self) Program(stur::parse(decode_to_utf8(text))); })
      .def_ro("symbols", &Program::symbols)
      .def_ro("warnings", &Program::warnings)
      .def_prop_ro("inputs",
                   [](const Program& self) {
                     return needed_names(self, [](const Tensor& tensor) { return !tensor.definition; });
                   })
      .def_prop_ro("outputs",
                   [](const Program& self) { return needed_names(self, std::mem_fn(&Tensor::is_output)); })
      .def("compile", compile_program);
}

}  // namespace mlc::python

#endif
