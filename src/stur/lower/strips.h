#pragma once

#include "stur/lower/lowering.h"

namespace mlc::stur {

/// Counts a summed variable from an index such as `r - c`, if its range is then narrower. A convolution thus
/// sums over its taps, the same ones for each result.
Nest skewed(Nest nest);

/// Keeps a strip of the target, several vectors long, in registers while its sums run. Absent unless every
/// access is contiguous or constant along the strip.
std::optional<ir::Body> lower_in_strips(const Lowering& lowering, const Nest& nest);

}  // namespace mlc::stur
