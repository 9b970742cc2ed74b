#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "reference/verdict.h"
#include "stur/program.h"
#include "support/dtype.h"

namespace mlc::stur {

/// One run of a program, to be judged.
struct Run {
  ir::Sizes sizes;
  /// Float32 or Float64.
  DType dtype = DType::Float64;
  /// Row-major: the outputs, and the inputs that they depend on. The program has passed `check_packings`.
  std::map<std::string, const void*> arrays;
  /// For outputs that were left incomplete, the elements that are not to be compared.
  std::map<std::string, std::function<bool(std::span<const int64_t>)>> is_left_out;
  /// Whether the inputs are positive and random, so that a sum which cancels would do so on any data.
  bool is_positive_stand_in = false;
  /// For the check to use.
  int threads = 1;
};

/// In steps of a few nanoseconds; about ten seconds.
constexpr double kDefaultBruteForceBudget = 4e9;

struct Verdict : CheckResult {
  /// Whether it is inconclusive for a reason that other data would not change.
  bool is_out_of_reach = false;
};

/// Compares the outputs with an evaluation of the rules as written, on dense tensors and in double precision:
/// all elements, or where that would take long, some that `seed` chooses. It skips those that come of
/// inverting a structural zero.
Verdict check_by_brute_force(const Program& program, const Run& run, uint64_t seed = 0,
                             double work_budget = kDefaultBruteForceBudget);

}  // namespace mlc::stur
