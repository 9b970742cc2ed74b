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
  /// The first is the planner's own.
  std::vector<Entry> entries;
};

/// Plans the operation, and times that schedule and some rivals. `memory` holds its tensors, and zeros.
Contest time_contest(const Operation& op, const Machine& machine, const Buffer& memory);

}  // namespace mlc::cli
