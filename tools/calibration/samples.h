#pragma once

#include <vector>

#include "op/machine.h"
#include "op/operation.h"
#include "op/schedule.h"
#include "support/buffer.h"

namespace mlc::cli {

/// One operation, timed under several schedules.
struct Contest {
  struct Entry {
    Schedule schedule;
    double seconds = 0;
  };

  Operation op;
  Target target = Target::Neon;
  int threads = 1;
  /// The planner's own comes first. There may be none, on a busy machine.
  std::vector<Entry> entries;
};

/// Room for the tensors of any one contest.
struct Arena {
  /// Throws Failure.
  explicit Arena(int64_t most_bytes);

  /// Apart, so that inputs stay normal numbers.
  Buffer inputs;
  Buffer output;
};

/// Plans the operation, and times that schedule and some rivals.
Contest time_contest(const Operation& op, const Machine& machine, const Arena& arena);

}  // namespace mlc::cli
