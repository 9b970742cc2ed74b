#pragma once

#include <string>
#include <string_view>

#include "stur/program.h"

namespace mlc::stur {

constexpr size_t kMaxProgramBytes = size_t{1} << 20;

/// Reads a program in UTF-8. Throws Failure, with the line and a caret, at any fault that shows without an
/// analysis of sets.
Program parse(std::string_view text, std::string file_name = "program");

}  // namespace mlc::stur
