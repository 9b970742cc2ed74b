#pragma once

#include "exec/program.h"

namespace mlc {

/// What the program of one operation does, if each thread runs its own share and no other.
struct Tally {
  /// The multiply-adds, or for a copy the elements.
  double work = 0;
  /// The sum over the forks of the most that one share does.
  double work_of_busiest = 0;
  /// How often the same block of an input is packed, from the packing of a panel to the end of its products.
  int most_packings_in_panel = 0;
};

/// Walks the program without calling any kernel.
Tally tally_of(const exec::Program& program);

}  // namespace mlc
