#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loops/ir/program.h"
#include "op/machine.h"
#include "stur/program.h"

namespace mlc::stur {

/// What the loops are made for.
enum class Backend : uint8_t { Jit, Cpp, Cuda };

/// How much of a program's structure a plan uses, from most to least.
enum class Structure : uint8_t {
  Declared,
  /// Inputs are expanded to dense arrays, and only the structure that rules give is inferred.
  OfRules,
  /// The dense plan: all tensors are dense, but comparisons still bound loops.
  Bounds,
  /// Comparisons are tested at each point. It is for programs that pass the budget in all other ways.
  None,
};

struct Options {
  Backend backend = Backend::Jit;
  /// Float32 or Float64.
  ir::Type type = ir::Type::Float64;
  /// For the JIT, a value for every symbol, which the loops then hold as numbers. Source code keeps its
  /// symbols, and takes any values as a hint of what is cheap.
  ir::Sizes sizes;
  Machine machine;
  /// Leaves the redundant elements of outputs unspecified.
  bool only_computation = false;
  /// A line for each tensor that is not to get the automatic schedule.
  std::string schedule;
  /// Whether to fill in Compilation::explanation.
  bool explain = false;
  /// The plan to make. If absent, the JIT gets the one that is estimated to be fastest.
  std::optional<Structure> structure;
  /// In the operations that a Universe counts. Past it, the program is compiled with less structure.
  int64_t analysis_budget = 16'000'000;
};

/// Whether the element at these indices is a copy of another.
using ElementTest = std::function<bool(std::span<const int64_t> indices)>;

/// Both programs name their arguments after tensors, in the order of Program::tensors, and every array has
/// the tensor's full shape, or that of its packing. Both list all symbols, unless they are for the JIT.
///
/// For the JIT, and under `only_computation`, the caller fills every Output array with zeros, once. A run
/// then overwrites all elements but the structural zeros, so it can be repeated as it is, and a diagonal
/// result costs no more than its diagonal. Otherwise the programs write those zeros too.
struct Compilation {
  /// Runs once, before `main`. Its outputs are the preprocessed tensors: in source code all of them, and for
  /// the JIT those that are among `needed_tensors`. Absent if there are none.
  std::optional<ir::Program> preprocessing;
  /// Its inputs are the inputs and preprocessed tensors that it reads, and its outputs all other outputs.
  ir::Program main;
  std::vector<std::string> warnings;
  /// The inferred sets, what is inlined or kept, and the operations against dense. Whole lines.
  std::string explanation;
  Structure structure = Structure::Declared;
  /// The multiplications and additions of `main`, of the dense plan, and of the rules as written on dense
  /// tensors.
  double operations = 0;
  double dense_plan_operations = 0;
  double dense_operations = 0;
  /// For each output that has redundant elements, which those are. Only for the JIT.
  std::map<std::string, ElementTest> is_redundant;
};

/// Infers the structure of every tensor, and lowers the rules to loops over the unique elements. Throws
/// Failure.
Compilation compile(const Program& program, const Options& options);

}  // namespace mlc::stur
