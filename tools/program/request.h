#pragma once

#include <map>
#include <optional>
#include <string>

#include "command.h"
#include "io/array_opener.h"
#include "spec/spec.h"
#include "stur/compile.h"

namespace mlc::cli {

struct Emission {
  enum class Form : uint8_t { Loops, Cpp, Cuda };

  Form form = Form::Cpp;
  std::string file;
  bool with_main = false;
};

/// What `mlc stur` is asked to do, with the program parsed, its files opened and its defaults settled.
struct Request {
  stur::Program program;
  /// The options that `mlc einsum` has too.
  Spec spec;
  DType dtype = DType::Float64;
  /// For the JIT. Its sizes are complete if the program runs.
  stur::Options options;
  /// By tensor. Those of a program that runs have their tensors' shapes.
  std::map<std::string, ArrayFile> inputs;
  /// The scalar inputs that `--set` gives.
  std::map<std::string, double> scalars;
  std::multimap<std::string, std::string> outputs;
  std::optional<Emission> emission;
  Stream report_stream = Stream::Stdout;
  /// False if it is only to be emitted.
  bool runs = true;

  /// Of its array.
  Shape shape_of(const stur::Tensor& tensor) const { return stur::array_shape_of(tensor, options.sizes); }
  int64_t bytes_of(const stur::Tensor& tensor) const;
};

/// Throws Failure.
Request read_request(const Arguments& arguments);

}  // namespace mlc::cli
