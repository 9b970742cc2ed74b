#pragma once

#include <string>

#include "isa/target.h"

namespace mlc {

bool host_can_run(Target target);

/// The widest target that this CPU runs. Throws Failure if it runs none.
Target native_target();

std::string host_cpu_name();

}  // namespace mlc
