#pragma once

#include "stur/sets/region.h"

namespace mlc::stur {

/// Of an integer, or of a condition (1 or 0), given all of its names.
int64_t value_at(const Expr& expr, const ir::Sizes& values);

/// How many passes of outer loops a count may look at. If there are more, it samples them.
constexpr int64_t kRoughCount = 1000;
constexpr int64_t kCloseCount = 100'000;

/// How many values these variables take in the region where the guards hold, at the typical sizes.
double count_points(const Region& region, const Names& variables, const Exprs& guards = {},
                    int64_t effort = kRoughCount);

/// Whether a guard provably holds all over a region that has no symbols.
bool holds_throughout(const Expr& guard, const Region& region);

/// Moves each condition as far out as it goes, and into the bounds of a loop if it can be solved for its
/// variable.
ir::Body tighten_bounds(ir::Body body);

}  // namespace mlc::stur
