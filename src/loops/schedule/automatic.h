#pragma once

#include <set>
#include <string>

#include "loops/ir/program.h"
#include "op/machine.h"

namespace mlc::ir {

struct AutomaticOptions {
  Machine machine;
  /// Tensors that have a schedule already. So has any nest with a loop that is not serial.
  std::set<std::string> left_alone;
  /// Tensors whose loops get vectors and threads, but stay as they are otherwise.
  std::set<std::string> kept_in_order;
};

/// Chooses a legal schedule for a program without symbols: inlines and fuses producers, hands dense
/// contractions to their engine, and tiles, vectorizes and threads the other nests.
Program schedule_automatically(Program program, const AutomaticOptions& options);

}  // namespace mlc::ir
