// From the public types to the engine's. What cannot be converted throws.

#pragma once

#include <MachineLearningCompiler/UnaryType.h>

#include "runtime/operands.h"
#include "support/touch.h"

namespace mlc {

Touch to_touch(UnaryType type);

}  // namespace mlc
