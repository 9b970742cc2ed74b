#include <algorithm>

#include "loops/ir/simplify.h"
#include "loops/ir/validate.h"
#include "loops/source/function_writer.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

struct Function {
  std::string name;
  Program program;
  /// For how many seconds `main` repeats it.
  std::string_view time_budget;
};

/// The arguments of all functions, each in the role that it has first.
std::vector<Array> all_arguments(const std::vector<Function>& functions) {
  std::vector<Array> arguments;
  for (const Function& function : functions) {
    for (const Array& array : arguments_of(function.program)) {
      if (std::ranges::find(arguments, array.name, &Array::name) == arguments.end())
        arguments.push_back(array);
    }
  }
  return arguments;
}

class MainWriter : FunctionWriter {
 public:
  using FunctionWriter::FunctionWriter;

  std::string write_main(const std::vector<Function>& functions) {
    code().open("int main(int argc, char** argv)");
    read_symbols();
    const std::vector<Array> arguments = all_arguments(functions);
    for (const Array& array : arguments) allocate(array);
    for (const Function& function : functions) time(function);
    for (const Array& array : arguments_of(program())) {
      if (array.role != Array::Role::Output) continue;
      code().line(concat(file().helper("print_sum"), "(\"", name_of(array), "\", ", name_of(array), ", ",
                         count_of(array), ");"));
    }
    for (const Array& array : arguments)
      code().line(concat(is_cuda() ? "cudaFree(" : "std::free(", name_of(array), ");"));
    code().close();
    return code().text();
  }

 private:
  void read_symbols() {
    const std::vector<std::string> names = symbol_names();
    const std::string usage = names.empty() ? "give no arguments" : "give these sizes: " + join(names, " ");
    code().line(concat(file().helper("require"), "(argc == ", names.size() + 1, ", \"", usage, "\");"));
    if (names.empty()) code().line("(void)argv;");
    for (size_t number = 0; number < names.size(); ++number) {
      code().line(
          concat("const int64_t ", names[number], " = ", file().helper("size"), "(argv[", number + 1, "]);"));
    }
  }

  void allocate(const Array& array) override {
    const std::string_view type = cpp_name_of(array.type);
    code().line(concat(type, "* ", name_of(array), " = ",
                       file().helper(is_cuda() ? "managed_zeros" : "zeros"), '<', type, ">(", count_of(array),
                       ");"));
    if (array.role != Array::Role::Input) return;
    code().line(concat(file().helper("randomize"), '(', name_of(array), ", ", count_of(array), ");"));
  }

  void time(const Function& function) {
    std::vector<std::string> arguments;
    for (const Array& array : arguments_of(function.program)) arguments.push_back(name_of(array));
    for (const std::string& symbol : symbol_names()) arguments.push_back(symbol);
    std::string call = concat(function.name, '(', join(arguments, ", "), ')');
    if (is_cuda()) call = concat(file().helper("check"), '(', call, ')');
    code().line(concat(file().helper("print_time"), "(\"", function.name, "\", ", function.time_budget,
                       ", [&] { ", call, "; });"));
  }

  std::vector<std::string> symbol_names() {
    std::vector<std::string> names;
    for (const std::string& symbol : program().symbols)
      names.push_back(file().identifiers().of_variable(symbol));
    return names;
  }

  std::string count_of(const Array& array) {
    const auto extent = [&](const Expr& expr) { return expressions().value(expr); };
    return concat(file().helper("count"), "({", join(array.shape, ", ", extent), "})");
  }

  const std::string& name_of(const Array& array) { return file().identifiers().of_array(array.name); }
  bool is_cuda() { return file().language() == Language::Cuda; }
};

}  // namespace

std::string write_whole_file(Language language, const Program& program, const SourceOptions& options,
                             WriteFunction* write_function) {
  std::vector<Function> functions;
  if (options.preprocessing) functions.push_back({"preprocess", *options.preprocessing, "0"});
  functions.push_back({options.function, program, "0.3"});

  SourceFile file(language);
  for (Function& function : functions) {
    validate(function.program);
    function.program = simplify(separate_initial_values(std::move(function.program)));
    const std::string identifier = file.identifiers().fresh(function.name);
    if (identifier == function.name) continue;
    throw Failure(Cause::InvalidOption, concat("'", function.name, "' is no safe name for a C++ function; '",
                                               identifier, "' would be"));
  }
  std::string text;
  for (const Function& function : functions)
    text += '\n' + write_function(file, function.program, function.name);
  if (options.with_main) text += '\n' + MainWriter(file, functions.back().program).write_main(functions);
  return file.preamble() + text;
}

}  // namespace mlc::ir
