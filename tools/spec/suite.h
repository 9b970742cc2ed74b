#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "console.h"
#include "spec/spec.h"

namespace mlc::cli {

constexpr int64_t kMaxPoints = 1'000'000;

/// The sizes that one label takes in turn.
struct Sweep {
  std::string label;
  std::vector<int64_t> sizes;
};

/// A spec that runs at every combination of its swept sizes; each is a point.
struct Case {
  Spec spec;
  std::vector<Sweep> sweeps;
  /// Set if the case is malformed. It then counts as one point, and the other cases still run.
  std::optional<Fault> fault;

  int64_t point_count() const;
  /// The last sweep varies fastest.
  NamedDims swept_sizes(int64_t point) const;
  Spec spec_at(int64_t point) const;
};

struct Suite {
  std::string about;
  std::vector<Case> cases;
};

}  // namespace mlc::cli
