#pragma once

#include <span>

#include "loops/ir/program.h"

namespace mlc::ir {

/// Runs a valid program without symbols, one statement after the other. It is slow, and there to check the
/// other back ends. The arguments are aligned to their types. Throws Failure at an access outside its array.
void evaluate(const Program& program, std::span<void* const> arguments);

}  // namespace mlc::ir
