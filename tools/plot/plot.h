#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "bench/row.h"
#include "plot/charts.h"
#include "spec/suite.h"

namespace mlc::cli {

/// A page of charts: bars for the cases of one point, then lines, heat maps or bars for each swept case.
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
  std::map<std::string, std::set<int>> threads_by_target_;
  std::vector<std::vector<Sample>> samples_;
};

}  // namespace mlc::cli
