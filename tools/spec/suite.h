#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "console.h"
#include "spec/spec.h"
#include "spec/sweep.h"

namespace mlc::cli {

/// In all the cases of a suite together.
constexpr int64_t kMaxPoints = 1'000'000;

/// A spec that runs at every combination of the values of its sweeps; each is a point.
struct Case {
  Spec spec;
  std::vector<Sweep> sweeps;
  /// Set if the case is malformed. It then counts as one point, and the other cases still run.
  std::optional<Fault> fault;

  int64_t point_count() const;
  /// An index into each sweep. The last varies fastest.
  std::vector<int64_t> indices_at(int64_t point) const;
  NamedDims swept_sizes(int64_t point) const;
  SweptSettings swept_settings(int64_t point) const;
  Spec spec_at(int64_t point) const;
};

struct Suite {
  std::string about;
  std::vector<Case> cases;
};

}  // namespace mlc::cli
