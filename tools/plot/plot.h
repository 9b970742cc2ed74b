#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "bench/row.h"
#include "plot/charts.h"
#include "spec/suite.h"

namespace mlc::cli {

/// A page of charts: bars for the cases of one point, then a line or heat maps for each swept case.
class Plot {
 public:
  /// The suite must outlive the plot.
  Plot(const Suite& suite, std::string cpu);

  /// The rows of a case come in the order of its points.
  void add(size_t case_index, const Row& row);
  std::string to_svg() const;

 private:
  double draw_heading(Svg& svg) const;

  const Suite& suite_;
  std::string cpu_;
  std::set<std::string> setups_;  ///< Such as "avx2, 4 threads".
  std::vector<std::vector<Sample>> samples_;
};

}  // namespace mlc::cli
