#pragma once

#include <variant>
#include <vector>

#include "loops/ir/program.h"
#include "loops/jit/lower/kernel_writer.h"
#include "op/operation.h"

namespace mlc::jit {

/// An integer that is either constant, or left in a slot by an earlier step.
struct Quantity {
  int64_t constant = 0;
  int slot = -1;

  int64_t value_in(const int64_t* frame) const { return slot < 0 ? constant : frame[slot]; }
};

struct Step;
using Steps = std::vector<Step>;

struct CallStep {
  int kernel = 0;
};

struct BranchStep {
  Quantity condition;
  Steps body;
};

struct LoopStep {
  Quantity begin;
  Quantity end;
  /// That of its variable.
  int slot = 0;
  Steps body;
};

/// Threads take chunks of the range. The body runs once for each, with its first and last pass in `slot` and
/// the next.
struct ForkStep {
  Quantity begin;
  Quantity end;
  int slot = 0;
  Steps body;
};

struct ContractionStep {
  /// The slots of the arrays, and the distances into them in bytes.
  PerOperand<int> arrays{};
  PerOperand<Quantity> offsets;
  std::vector<Quantity> extents;
  /// The number of an operation for each shape that has work to do.
  std::vector<std::pair<Shape, int>> operations;
};

struct Step : std::variant<CallStep, BranchStep, LoopStep, ForkStep, ContractionStep> {
  using variant::variant;
};

/// A program as a few steps in C++, around the kernels and operations that do its work.
struct ProgramPlan {
  enum class Home : uint8_t { Argument, Workspace, EachThread };

  /// An array's slot is its index here. The arguments come in their order.
  struct ArrayPlace {
    Home home = Home::Argument;
    int64_t bytes = 0;
  };

  Steps steps;
  std::vector<LoopKernel> kernels;
  /// With the threads that each may use.
  std::vector<std::pair<Operation, int>> operations;
  Storages storages;
  std::vector<ArrayPlace> arrays;
  int slot_count = 0;
  /// 1 if nothing forks.
  int threads = 1;
};

ProgramPlan plan_program(ir::Program program, int threads);

}  // namespace mlc::jit
