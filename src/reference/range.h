#pragma once

#include <vector>

#include "reference/formula.h"

namespace mlc::reference {

// In both, the inputs are random, with signs if their types have them, and with these roots of their mean
// squares.

/// Whether the sums, times alpha, are likely to suit the type of the output. It reads no data.
bool suits_output(const Formula& formula, const Evaluation& evaluation, const std::vector<double>& sizes);

/// Whether the evaluation's inputs keep all sums clear of overflow and underflow.
bool stays_in_range(const Formula& formula, const Evaluation& evaluation, const std::vector<double>& sizes,
                    int threads);

}  // namespace mlc::reference
