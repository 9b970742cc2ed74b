#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "reference/reference.h"
#include "stur/program.h"
#include "support/dtype.h"

namespace mlc::stur {

/// One run of a program, to be judged.
struct Run {
  ir::Sizes sizes;
  /// Float32 or Float64.
  DType dtype = DType::Float64;
  /// Dense and row-major: the outputs, and the inputs that they depend on.
  std::map<std::string, const void*> arrays;
  /// For outputs that were left incomplete, the elements that are not to be compared.
  std::map<std::string, std::function<bool(std::span<const int64_t>)>> is_left_out;
};

struct Verdict : CheckResult {
  /// If the check failed: "y(3) is 1.5, not 2.5".
  std::string worst_element;
};

/// In steps of a few nanoseconds; about a second.
constexpr double kDefaultBruteForceBudget = 3e8;

/// Compares the outputs with an evaluation of the rules as written, on dense tensors and in double precision:
/// all elements, or where that would take long, some that `seed` chooses. It skips those that come of
/// inverting a structural zero. Throws Failure if even one element is out of reach.
Verdict check_by_brute_force(const Program& program, const Run& run, uint64_t seed = 0,
                             double work_budget = kDefaultBruteForceBudget);

}  // namespace mlc::stur
