#pragma once

#include <functional>

#include "program/storage.h"
#include "reference/verdict.h"

namespace mlc::cli {

/// Runs the program once, preprocessing and all.
using Execute = std::function<void(const Storage&)>;

/// Fills the random inputs from [-1, 1), or from [0.5, 1.5) if the program inverts a tensor or takes a
/// logarithm or a root. Where the outputs would overflow or underflow, it scales those ranges.
void draw_inputs(const Request& request, Storage& storage, const Execute& execute);

/// The same for this kind of data, and with another seed.
void draw_stand_in(const Request& request, StandIn kind, Storage& storage, const Execute& execute);

}  // namespace mlc::cli
