#pragma once

#include <functional>
#include <string>

#include "loops/source/source_file.h"

namespace mlc::ir {

/// Gives the text of a function of this name that runs a simplified program without initial values.
using WriteFunction =
    std::function<std::string(SourceFile& file, const Program& program, const std::string& name)>;

/// The preamble, the functions, and the `main` that the options ask for.
std::string write_whole_file(Language language, const Program& program, const SourceOptions& options,
                             const WriteFunction& write_function);

}  // namespace mlc::ir
