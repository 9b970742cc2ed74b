#pragma once

#include <cstdint>

#include "einsum/planning/cost_oracle.h"
#include "einsum/planning/region.h"
#include "einsum/tree.h"

namespace mlc {

/// Chooses the slices of one region.
class SliceSearch {
 public:
  /// Rough costs count only flops, bytes and short rows, and take a hundredth of the time.
  enum class Costs : uint8_t { Rough, Guessed };

  SliceSearch(const Tree& tree, Region& region, CostOracle& oracle, Costs costs)
      : tree_(tree), region_(region), oracle_(oracle), costs_(costs) {}

  /// Cuts labels, the cheapest first, until no intermediate inside is larger than `most_bytes`. Says whether
  /// that could be done.
  bool shrink_to(int64_t most_bytes);

  /// For all slices, with the work that they repeat.
  double cycles() const;

 private:
  int64_t bytes_of(int node) const;
  double slice_count() const;
  double excess(int64_t most_bytes) const;
  int64_t smaller_size(Label label, int64_t factor) const;
  bool cut_cheapest(const Labels& labels, int64_t most_bytes);

  const Tree& tree_;
  Region& region_;
  CostOracle& oracle_;
  Costs costs_;
};

}  // namespace mlc
