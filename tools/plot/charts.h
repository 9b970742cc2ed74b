// The kinds of chart. Each function draws below `top`, and returns the bottom of what it drew.

#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "plot/svg.h"
#include "report/format.h"
#include "spec/suite.h"

namespace mlc::cli {

/// What a chart needs of one point. All is zero for a point that failed.
struct Sample {
  double gflops = 0;
  double gbs = 0;
  double roof_share = 0;
  bool memory_bound = false;
  /// Only for a point that was not run. Its speeds are the model's too, and it has no roof.
  double modelled_seconds = 0;

  bool is_measured() const { return roof_share > 0; }
  bool is_modelled() const { return modelled_seconds > 0; }
  double speed(bool in_bytes) const { return in_bytes ? gbs : gflops; }
};

/// Speeds are drawn in GB/s only where there is no arithmetic.
inline bool only_move_data(std::span<const Sample> samples) {
  return std::ranges::none_of(samples, [](const Sample& sample) { return sample.gflops > 0; });
}

/// The speed in the unit of the limit that sets the roof.
inline std::string format_bound_speed(const Sample& sample) {
  return sample.memory_bound ? format_rounded(sample.gbs) + " GB/s"
                             : format_rounded(sample.gflops) + " GFLOPS";
}

struct Bar {
  std::string name;
  Sample sample;
};

/// Modelled points have no roof, so they get a chart of their own below the others.
double draw_bars(Svg& svg, double top, std::span<const Bar> bars);

// For a swept case, `samples` are those of its first points: all, unless the run was interrupted.

/// The sweep with index `across` spans the chart. There is a line for each combination of the other settings.
double draw_lines(Svg& svg, double top, const Case& item, size_t across, std::span<const Sample> samples);

/// The two longest sweeps of sizes span each map, and there is a map for each combination of the others.
double draw_heat_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples);

}  // namespace mlc::cli
