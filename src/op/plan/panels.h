#pragma once

#include "op/plan/candidates.h"

namespace mlc {

/// Chooses the inputs that the threads pack together, and the size of their panels, for the candidate's
/// blocks and threads. Neither changes a bit of the result. Sets the candidate's cycles if there was a
/// choice, and says whether other inputs are shared than before.
bool choose_panels(Candidate& candidate, const Problem& problem);

}  // namespace mlc
