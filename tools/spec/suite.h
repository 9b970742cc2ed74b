#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "console.h"
#include "spec/spec.h"

namespace mlc::cli {

/// In all the cases of a suite together.
constexpr int64_t kMaxPoints = 1'000'000;

/// The sizes that one label takes in turn: those listed, or else a range, which takes no memory.
struct Sweep {
  std::string label;
  int64_t count = 0;
  std::vector<int64_t> listed;
  int64_t from = 0;
  int64_t step = 1;

  int64_t size(int64_t index) const { return listed.empty() ? from + index * step : listed[index]; }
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
