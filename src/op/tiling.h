#pragma once

#include <functional>

#include "op/machine.h"
#include "op/schedule.h"

namespace mlc {

/// Whether the tiles of the sums may change. They fix the order of additions, so threads must not affect
/// them.
enum class SumTiles : uint8_t { Choose, Keep };

/// Sets the register tile that costs least, for the schedule's blocks, and returns that cost.
double choose_tile(Schedule& schedule, const Machine& machine, SumTiles sum_tiles,
                   const std::function<double(const Schedule&)>& cost);

}  // namespace mlc
