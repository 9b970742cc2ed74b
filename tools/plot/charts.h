// The kinds of chart. Each function draws below `top`, and returns the bottom of what it drew.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "plot/svg.h"
#include "report/format.h"
#include "spec/suite.h"

namespace mlc::cli {

/// What a chart needs of one point. All is zero for a point that failed or was not run.
struct Sample {
  double gflops = 0;
  double gbs = 0;
  double roof_share = 0;
  bool memory_bound = false;

  bool is_measured() const { return roof_share > 0; }
};

/// The speed in the unit of the limit that sets the roof.
inline std::string format_bound_speed(const Sample& sample) {
  return sample.memory_bound ? format_rounded(sample.gbs) + " GB/s"
                             : format_rounded(sample.gflops) + " GFLOPS";
}

struct Bar {
  std::string name;
  Sample sample;
};

double draw_bars(Svg& svg, double top, std::span<const Bar> bars);

/// `samples` are those of the sweep's first sizes: all, unless the run was interrupted.
double draw_line(Svg& svg, double top, const Sweep& sweep, std::span<const Sample> samples);

/// The two longest sweeps span each map, and there is a map for each combination of the others.
double draw_heat_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples);

}  // namespace mlc::cli
