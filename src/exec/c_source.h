// A program as one C function, with the machine code of its kernels in top-level assembly.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exec/listing.h"
#include "exec/program.h"

namespace mlc::exec {

/// What a program does not know of itself. All texts but the name go into comments, and may hold anything.
struct CFunction {
  /// One that c_function_name leaves as it is.
  std::string name;
  /// What it computes, and on which tensors.
  std::string about;
  std::vector<DType> inputs;
  DType output = DType::Float32;
  int64_t workspace_bytes = 0;
  /// One for each step, and one for each of Program::functions.
  std::vector<std::string> steps;
  std::vector<KernelListing> kernels;
};

struct CSource {
  std::string header;
  /// It repeats the header, and so stands alone.
  std::string source;
};

CSource c_source_of(const Program& program, const CFunction& function);

/// The name itself if a C and C++ program can have such a function, or else a similar one.
std::string c_function_name(std::string_view wish);

}  // namespace mlc::exec
