#pragma once

#include <functional>

#include "op/plan/candidates.h"

namespace mlc {

enum class TileChoice : uint8_t {
  /// Only shapes that can win on arithmetic alone.
  Quick,
  Thorough,
};

/// Sets the register tile that costs least, for the candidate's blocks, and returns that cost. `fixed` holds
/// the sizes that are not open, by axis.
double choose_tile(Candidate& candidate, const Machine& machine, TileChoice choice,
                   const std::map<int, int64_t>& fixed, const std::function<double(const Nest&)>& cost);

}  // namespace mlc
