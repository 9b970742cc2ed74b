#pragma once

#include "machine/profile.h"

namespace mlc::cli {

/// Sets the prices that microbenchmarks read off this CPU, on up to `threads` cores. It takes a few seconds.
void measure_prices(Profile& profile, int threads);

}  // namespace mlc::cli
