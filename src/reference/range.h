#pragma once

#include <vector>

#include "reference/formula.h"

namespace mlc::reference {

/// Whether the evaluation's inputs keep all intermediates and the result clear of overflow and underflow.
/// They are random, with signs, and with these roots of their mean squares.
bool stays_in_range(const Formula& formula, const Evaluation& evaluation, const std::vector<double>& sizes,
                    int threads);

}  // namespace mlc::reference
