#pragma once

#include "program/draw_inputs.h"
#include "program/executable.h"
#include "reference/verdict.h"

namespace mlc::cli {

/// Judges the outputs in `storage`, and where those cannot tell, what `execute` makes of stand-in data.
CheckResult check_program(const Request& request, const Executable& executable, const Storage& storage,
                          const Execute& execute);

}  // namespace mlc::cli
