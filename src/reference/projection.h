#pragma once

// Finds the wrong parts of an output without computing all of it, after Freivalds' test of matrix products.
// A row is the part of the output in which only the projected variables vary. Its sum with random weights is
// cheap to get from the inputs, as A (B r) is cheaper than (A B) r. A wrong element makes the two sums of
// its row differ by more than those of other rows. That only casts suspicion: the judge then compares the
// rows that differ most, element by element.

#include <vector>

#include "reference/schedule.h"
#include "reference/verdict.h"
#include "reference/view.h"

namespace mlc::reference {

/// Each variable's weights are a further input, multiplied in as soon as no other tensor has the variable.
Schedule project(const Schedule& schedule, const Variables& projected);

/// The `count` rows that differ most. The evaluation's touches are linear. Tells `tally` if NaN or infinities
/// hide the rows' differences.
std::vector<Slice> suspect_rows(const Formula& formula, const Schedule& schedule,
                                const Evaluation& evaluation, const Variables& projected, size_t count,
                                const CheckOptions& options, Tally& tally);

}  // namespace mlc::reference
