// Compiles emitted C++ and CUDA with the compiler that built the tests, and runs it in this process.

#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "io/scratch.h"
#include "loops/source/source.h"
#include "support/failure.h"
#include "support/text.h"

namespace mlc {

/// A cross build has no compiler to call: skip with `* doctest::skip(!kCanCompileSource)`.
inline constexpr bool kCanCompileSource = !std::string_view(MLC_CXX).empty();
inline constexpr bool kHasNvcc = !std::string_view(MLC_NVCC).empty();

/// Many programs in one run of the compiler. Add them all, and then run each as often as you like.
class SourceBatch {
 public:
  explicit SourceBatch(std::string flags = "-w") : flags_(std::move(flags)) {}

  /// Each returns the number by which to run the program.
  int add_cpp(const ir::Program& program) {
    return add(ir::emit_cpp(program), ir::arguments_of(program).size(), program.symbols);
  }
  /// The grid is stepped through on the CPU, by tests/loops/cuda_on_cpu/cuda_runtime.h.
  int add_cuda(const ir::Program& program) {
    return add(ir::emit_cuda(program), ir::arguments_of(program).size(), program.symbols);
  }

  /// `source` has a function `fn` of so many arrays, and these symbols.
  int add(const std::string& source, size_t array_count, const std::vector<std::string>& symbols) {
    ensure(library_ == nullptr, "all programs are added before one is run");
    const int number = static_cast<int>(symbols_.size());
    symbols_.push_back(symbols);
    code_ += concat("namespace program_", number, " {\n");
    std::istringstream lines(source);
    for (std::string line; std::getline(lines, line);)
      (line.starts_with("#include") ? includes_ : code_) += line + '\n';

    std::vector<std::string> arguments;
    for (size_t index = 0; index < array_count; ++index) {
      arguments.push_back(concat("AnyPointer{arrays[", index, "]}"));
    }
    for (size_t index = 0; index < symbols.size(); ++index) arguments.push_back(concat("sizes[", index, ']'));
    code_ += concat("extern \"C\" void run_", number, "(void* const* arrays, const int64_t* sizes) {\n",
                    "(void)arrays, (void)sizes, fn(", join(arguments, ", "), ");\n}\n}\n");
    return number;
  }

  /// The first call compiles. Throws with the compiler's words if that fails.
  void run(int number, std::span<void* const> arguments, const ir::Sizes& sizes = {}) {
    if (library_ == nullptr) load();
    std::vector<int64_t> values;
    for (const std::string& symbol : symbols_.at(number)) values.push_back(sizes.at(symbol));
    using Entry = void (*)(void* const*, const int64_t*);
    reinterpret_cast<Entry>(dlsym(library_, concat("run_", number).c_str()))(arguments.data(), values.data());
  }

  /// Throws with its words if nvcc does not take all that was added.
  void compile_with_nvcc() const {
    scratch_.write("batch.cu", text());
    shell(concat("'", MLC_NVCC, "' -std=c++17 -ptx batch.cu"));
  }

  /// Builds a source file that has a `main`, runs it, and returns what it prints.
  std::string run_main(const std::string& source, const std::string& arguments) const {
    scratch_.write("main.cpp", with_plain_launches(source));
    return shell(concat(compiler(), " main.cpp -o main && ./main ", arguments));
  }

 private:
  std::string compiler() const {
    return concat("'", MLC_CXX, "' -std=c++17 -ffp-contract=off ", flags_, ' ', MLC_CXX_OPENMP, " -I'",
                  MLC_CUDA_ON_CPU, "'");
  }

  /// `kernel<<<grid, block>>>(arguments)` becomes `Launch{kernel, grid, block}(arguments)`.
  static std::string with_plain_launches(std::string source) {
    for (size_t place = 0; (place = source.find("<<<", place)) != std::string::npos;) {
      source.replace(source.find(">>>", place), 3, "}");
      source.replace(place, 3, ", ");
      source.insert(source.rfind(' ', place) + 1, "Launch{");
    }
    return source;
  }

  std::string text() const {
    return concat(includes_,
                  "struct AnyPointer { void* p; template <class T> operator T*() { return (T*)p; } };\n",
                  code_);
  }

  std::string shell(const std::string& command) const {
    const int status =
        std::system(concat("cd '", scratch_.path(""), "' && (", command, ") >output 2>&1").c_str());
    if (status != 0) throw std::runtime_error(concat(command, " failed:\n", scratch_.read("output")));
    return scratch_.read("output");
  }

  /// The library stays loaded, since OpenMP's threads may outlive the batch.
  void load() {
    scratch_.write("batch.cpp", with_plain_launches(text()));
    shell(compiler() + " -shared -fPIC batch.cpp -o batch.so");
    library_ = dlopen(scratch_.path("batch.so").c_str(), RTLD_NOW);
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }

  std::string flags_;
  Scratch scratch_;
  std::vector<std::vector<std::string>> symbols_;
  std::string includes_;
  std::string code_;
  void* library_ = nullptr;
};

}  // namespace mlc
