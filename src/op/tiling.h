#pragma once

#include <functional>

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

enum class TileChoice : uint8_t {
  /// Only shapes that can win on arithmetic alone.
  Quick,
  Thorough,
  /// The tiles of the sums stay. They fix the order of additions, so threads must not affect them.
  KeepSums,
};

/// Sets the register tile that costs least, for the schedule's blocks, and returns that cost.
double choose_tile(Schedule& schedule, const Machine& machine, TileChoice choice,
                   const std::function<double(const Schedule&)>& cost);

}  // namespace mlc
