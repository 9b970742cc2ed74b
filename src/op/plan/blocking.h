#pragma once

#include "op/plan/candidates.h"

namespace mlc {

// Each changes only the blocks that the wishes leave open, and sets the candidate's cycles.

/// Shrinks the blocks, the cheapest cut first, until they fit and no further cut pays.
void fit_blocks(Candidate& candidate, const Problem& problem);

/// Trades size between pairs of axes, which finds what cuts alone cannot, at several times the cost.
void polish_blocks(Candidate& candidate, const Problem& problem);

/// Cuts blocks of C for as long as that evens out the threads' shares. The sums stay as they are.
void balance_blocks(Candidate& candidate, const Problem& problem);

/// These two make only the cuts that a draft cannot do without.
void fit_blocks_roughly(Candidate& candidate, const Problem& problem);
void balance_blocks_roughly(Candidate& candidate, const Problem& problem);

}  // namespace mlc
