#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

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
  size_t sweep_index;
  std::string label;
  std::vector<int64_t> sizes;

  MapAxis(const Case& item, size_t spanning) : sweep_index(spanning), label(item.sweeps[spanning].name()) {
    const Sweep& sweep = item.sweeps[spanning];
    for (int64_t index = 0; index < sweep.count; ++index) sizes.push_back(sweep.number(index));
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

struct HeatMap {
  std::string title;
  CellsByShade cells;
};

struct HeatMaps {
  MapAxis across;
  MapAxis up;
  std::map<std::vector<int64_t>, HeatMap> maps;  ///< By the numbers of the other sweeps.
};

std::string title_of_map(const Case& item, const HeatMaps& heat, int64_t point) {
  NamedDims sizes = item.swept_sizes(point);
  for (const MapAxis* axis : {&heat.across, &heat.up}) {
    for (const std::string& label : item.sweeps[axis->sweep_index].labels) sizes.erase(label);
  }
  return format_swept(sizes, item.swept_settings(point));
}

/// `heats` has a value for each point, of which `hottest` gets the darkest shade. A point with 0 is left out.
HeatMaps arrange_maps(const Case& item, std::span<const double> heats, double hottest) {
  std::vector<size_t> longest(item.sweeps.size());
  std::iota(longest.begin(), longest.end(), 0);
  std::ranges::stable_sort(longest, std::greater(), [&](size_t sweep) {
    return item.sweeps[sweep].is_of_sizes() ? item.sweeps[sweep].count : 0;
  });
  HeatMaps heat{MapAxis(item, longest[0]), MapAxis(item, longest[1])};
  for (int64_t point = 0; point < std::ssize(heats); ++point) {
    if (heats[point] <= 0) continue;
    std::vector<int64_t> numbers = item.indices_at(point);
    for (size_t sweep = 0; sweep < numbers.size(); ++sweep)
      numbers[sweep] = item.sweeps[sweep].number(numbers[sweep]);
    const auto take_place_on = [&](const MapAxis& axis) {
      return axis.index_of(std::exchange(numbers[axis.sweep_index], 0));
    };
    const Cell cell = {take_place_on(heat.across), heat.up.count() - 1 - take_place_on(heat.up)};
    HeatMap& map = heat.maps[numbers];
    if (map.cells.empty()) map.title = title_of_map(item, heat, point);
    map.cells[std::min(static_cast<int>(kShades * heats[point] / hottest), kShades - 1)].push_back(cell);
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

/// Draws the maps in rows, and the shades below them. Returns the box of the shades, for their scale.
Box draw_maps_and_shades(Svg& svg, double top, const HeatMaps& heat) {
  constexpr double kAxisRoom = 44;
  constexpr double kRowWidth = kPageWidth - 2 * kPageMargin;
  const auto letters_in_title = [](size_t columns) {
    return static_cast<size_t>((kRowWidth / static_cast<double>(columns) - kAxisRoom) /
                               kLabelFont.letter_width());
  };
  size_t columns = std::min(heat.maps.size(), kMapsInRow);
  for (const auto& [numbers, map] : heat.maps) {
    while (columns > 1 && text_width(map.title) > letters_in_title(columns)) --columns;
  }
  const double pitch = kRowWidth / static_cast<double>(columns);
  Box area = {0, top + 30, pitch - kAxisRoom - 8, std::min(pitch - kAxisRoom - 8, 380.0)};
  size_t drawn = 0;
  for (const auto& [numbers, map] : heat.maps) {
    if (drawn > 0 && drawn % columns == 0) area.top = area.bottom() + 66;
    area.left = kPageMargin + kAxisRoom + pitch * static_cast<double>(drawn++ % columns);
    svg.text({area.left + area.width / 2, area.top - 14}, shorten(map.title, letters_in_title(columns)),
             kLabelFont.centred());
    draw_map(svg, area, heat, map.cells);
  }
  const Box scale = {kPageMargin + kAxisRoom, area.bottom() + 60, 320, 12};
  for (int shade = 0; shade < kShades; ++shade) {
    svg.fill_cells({scale.left, scale.top, scale.width / kShades, scale.height}, std::array{Cell{shade, 0}},
                   shade_colour(shade));
  }
  return scale;
}

double draw_measured_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  std::vector<double> shares;
  for (const Sample& sample : samples) shares.push_back(sample.roof_share);
  const double largest_share = std::max(1.0, std::ranges::max(shares));
  const HeatMaps heat = arrange_maps(item, shares, largest_share);
  if (heat.maps.empty()) return top;

  const Box scale = draw_maps_and_shades(svg, top, heat);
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
  return scale.bottom() + 20;
}

/// Modelled points have no roof, so their shade is their speed.
double draw_modelled_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  const bool in_bytes = only_move_data(samples);
  std::vector<double> speeds;
  for (const Sample& sample : samples) speeds.push_back(sample.is_modelled() ? sample.speed(in_bytes) : 0);
  const double fastest = std::ranges::max(speeds);
  if (fastest <= 0) return top;

  const Box scale = draw_maps_and_shades(svg, top, arrange_maps(item, speeds, fastest));
  const double step = round_step(fastest, 5);
  for (int tick = 0; tick * step <= fastest; ++tick) {
    svg.text({scale.left + scale.width * tick * step / fastest, scale.bottom() + 12},
             format_general(tick * step, 6), kQuietFont.centred());
  }
  svg.text({scale.right() + 30, scale.top + scale.height / 2},
           concat(in_bytes ? "GB/s" : "GFLOPS", ": modelled, not measured"), kModelledFont);
  return scale.bottom() + 20;
}

}  // namespace

double draw_heat_maps(Svg& svg, double top, const Case& item, std::span<const Sample> samples) {
  return draw_modelled_maps(svg, draw_measured_maps(svg, top, item, samples), item, samples);
}

}  // namespace mlc::cli
