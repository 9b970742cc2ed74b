#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "bench/table.h"
#include "plot/charts.h"
#include "plot/style.h"
#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr int kShades = 40;
constexpr size_t kMapsInRow = 3;

/// From pale yellow through green to deep blue, darker all the way, so that it reads without colour too.
std::string shade_colour(int shade) {
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{253, 246, 200}, {166, 217, 160}, {58, 170, 175}, {42, 100, 172}, {24, 32, 92}}};
  const double along = (shade + 0.5) / kShades * (kStops.size() - 1);
  const auto stop = static_cast<size_t>(along);
  const auto mix = [&](int channel) {
    return std::lround(
        std::lerp(kStops[stop][channel], kStops[stop + 1][channel], along - std::floor(along)));
  };
  return concat("rgb(", mix(0), ',', mix(1), ',', mix(2), ')');
}

/// The sizes along one side of a map, in ascending order.
struct MapAxis {
  std::string label;
  std::vector<int64_t> sizes;

  explicit MapAxis(const Sweep& sweep) : label(sweep.label) {
    for (int64_t index = 0; index < sweep.count; ++index) sizes.push_back(sweep.size(index));
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  }

  int count() const { return static_cast<int>(sizes.size()); }
  int index_of(int64_t size) const {
    return static_cast<int>(std::ranges::lower_bound(sizes, size) - sizes.begin());
  }

  /// Every size or every second, fourth, ..., whichever leaves `room` pixels for each on a side of `length`.
  std::vector<int> ticks(double length, double room) const {
    int step = 1;
    while (step < count() && step * length / count() < room) step *= 2;
    std::vector<int> indices;
    for (int index = std::min(step, count()) - 1; index < count(); index += step) indices.push_back(index);
    return indices;
  }
};

using CellsByShade = std::map<int, std::vector<Cell>>;

struct HeatMaps {
  MapAxis across;
  MapAxis up;
  double largest_share = 1;
  std::map<NamedDims, CellsByShade> maps;  ///< By the sizes of the other sweeps.
};

HeatMaps arrange_maps(const Case& item, std::span<const Sample> samples) {
  std::vector<Sweep> sweeps = item.sweeps;
  std::ranges::stable_sort(sweeps, std::greater(), &Sweep::count);
  HeatMaps heat{MapAxis(sweeps[0]), MapAxis(sweeps[1])};
  for (const Sample& sample : samples) heat.largest_share = std::max(heat.largest_share, sample.roof_share);
  for (int64_t point = 0; point < std::ssize(samples); ++point) {
    if (!samples[point].is_measured()) continue;
    NamedDims sizes = item.swept_sizes(point);
    const Cell cell = {heat.across.index_of(sizes.extract(heat.across.label).mapped()),
                       heat.up.count() - 1 - heat.up.index_of(sizes.extract(heat.up.label).mapped())};
    const int shade = static_cast<int>(kShades * samples[point].roof_share / heat.largest_share);
    heat.maps[sizes][std::min(shade, kShades - 1)].push_back(cell);
  }
  return heat;
}

void draw_map(Svg& svg, const Box& area, const HeatMaps& heat, const CellsByShade& cells) {
  const Box first = {area.left, area.top, area.width / heat.across.count(), area.height / heat.up.count()};
  svg.fill(area, kGridStroke.colour);
  for (const auto& [shade, shaded] : cells) svg.fill_cells(first, shaded, shade_colour(shade));
  for (const int index : heat.across.ticks(area.width, 36)) {
    svg.text({area.left + (index + 0.5) * first.width, area.bottom() + 11}, concat(heat.across.sizes[index]),
             kQuietFont.centred());
  }
  for (const int index : heat.up.ticks(area.height, 28)) {
    svg.text({area.left - 5, area.bottom() - (index + 0.5) * first.height}, concat(heat.up.sizes[index]),
             kQuietFont.ending());
  }
  svg.text({area.left + area.width / 2, area.bottom() + 27}, heat.across.label, kLabelFont.centred());
  svg.text({area.left - 5, area.top - 14}, shorten(heat.up.label, 8), kLabelFont.ending());
}

void draw_colour_scale(Svg& svg, const Box& scale, double largest_share, std::span<const Sample> samples) {
  for (int shade = 0; shade < kShades; ++shade) {
    svg.fill_cells({scale.left, scale.top, scale.width / kShades, scale.height}, std::array{Cell{shade, 0}},
                   shade_colour(shade));
  }
  const double step = round_step(largest_share, 5);
  for (int tick = 0; tick * step <= largest_share; ++tick) {
    svg.text({scale.left + scale.width * tick * step / largest_share, scale.bottom() + 12},
             format_percent(tick * step), kQuietFont.centred());
  }
  const double roof_x = scale.left + scale.width / largest_share;
  svg.line({roof_x, scale.top - 4}, {roof_x, scale.bottom() + 3}, {kRoofColour, 2});
  svg.text({roof_x, scale.top - 12}, "roof", kRoofFont.centred());

  const Sample& best = *std::ranges::max_element(samples, {}, &Sample::roof_share);
  svg.text({scale.right() + 30, scale.top + scale.height / 2},
           concat("share of the roof; the best point reaches ", format_percent(best.roof_share), ", at ",
                  format_bound_speed(best)),
           kQuietFont);
}

}  // namespace

double draw_heat_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  constexpr double kAxisRoom = 44;
  const HeatMaps heat = arrange_maps(item, samples);
  if (heat.maps.empty()) return top;

  const size_t columns = std::min(heat.maps.size(), kMapsInRow);
  const double pitch = (kPageWidth - 2 * kPageMargin) / static_cast<double>(columns);
  Box area = {0, top + 30, pitch - kAxisRoom - 8, std::min(pitch - kAxisRoom - 8, 380.0)};
  size_t drawn = 0;
  for (const auto& [other_sizes, cells] : heat.maps) {
    if (drawn > 0 && drawn % columns == 0) area.top = area.bottom() + 66;
    area.left = kPageMargin + kAxisRoom + pitch * static_cast<double>(drawn++ % columns);
    svg.text({area.left + area.width / 2, area.top - 14}, format_swept(other_sizes), kLabelFont.centred());
    draw_map(svg, area, heat, cells);
  }
  const Box scale = {kPageMargin + kAxisRoom, area.bottom() + 60, 320, 12};
  draw_colour_scale(svg, scale, heat.largest_share, samples);
  return scale.bottom() + 20;
}

}  // namespace mlc::cli
