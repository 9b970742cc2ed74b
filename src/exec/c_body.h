#pragma once

#include <span>
#include <string>
#include <string_view>

#include "exec/program.h"

namespace mlc::exec {

/// What C statements call the things around them.
struct CNames {
  /// One for each of Program::functions.
  std::span<const std::string> functions;
  /// With its number after it, the array of one of Program::tables.
  std::string table;
  /// A comment for each step.
  std::span<const std::string> steps;
};

/// The program's statements in C, two levels deep, in a function whose parameters are in0, in1, ...,
/// out and an aligned workspace. If the program has forks, it is meant for all threads of an OpenMP region,
/// and needs the macros MLC_OMP(directive) and MLC_FIRST_TASK(share, shares, tasks).
std::string c_body_of(const Program& program, const CNames& names);

}  // namespace mlc::exec
