// Bars show the share of the roof, which lets compute-bound and memory-bound cases stand side by side.

#include <algorithm>
#include <array>
#include <vector>

#include "plot/charts.h"
#include "plot/style.h"
#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

constexpr size_t kLongestBarName = 48;
constexpr double kBarPitch = 22;
constexpr double kBarThickness = 14;
constexpr double kFiguresWidth = 150;

void draw_bar_legend(Svg& svg, Position at, double largest_share) {
  svg.fill({at.x, at.y - 5, 10, 10}, kComputeColour);
  svg.text({at.x + 15, at.y}, "roof is the FMA peak", kQuietFont);
  svg.fill({at.x + 150, at.y - 5, 10, 10}, kMemoryColour);
  svg.text({at.x + 165, at.y}, "roof is the memory bandwidth", kQuietFont);
  if (largest_share > 1.1)
    svg.text({at.x + 350, at.y}, "(which tensors that stay in cache can pass)", kQuietFont);
}

void draw_share_grid(Svg& svg, const Box& area, double largest_share) {
  const double step = round_step(largest_share, 7);
  for (int tick = 0; tick * step <= largest_share; ++tick) {
    const double x = area.left + area.width * tick * step / largest_share;
    svg.line({x, area.top}, {x, area.bottom()}, kGridStroke);
    svg.text({x, area.bottom() + 12}, format_percent(tick * step), kQuietFont.centred());
  }
}

void draw_bar(Svg& svg, const Box& lane, const Bar& bar, double largest_share) {
  const Sample& sample = bar.sample;
  const double middle = lane.top + lane.height / 2;
  svg.text({lane.left - 10, middle}, shorten(bar.name, kLongestBarName), kLabelFont.ending());
  if (!sample.is_measured()) return svg.text({lane.left + 6, middle}, "no result", kQuietFont);

  svg.fill(
      {lane.left, middle - kBarThickness / 2, lane.width * sample.roof_share / largest_share, kBarThickness},
      sample.memory_bound ? kMemoryColour : kComputeColour);
  svg.text({lane.right() + 48, middle}, format_percent(sample.roof_share), kLabelFont.ending());
  svg.text({lane.right() + kFiguresWidth, middle}, format_bound_speed(sample), kLabelFont.ending());
}

Box area_of_bars(double top, std::span<const Bar> bars) {
  size_t longest_name = 0;
  for (const Bar& bar : bars)
    longest_name = std::max(longest_name, std::min(text_width(bar.name), kLongestBarName));
  const double left = kPageMargin + kLabelFont.letter_width() * static_cast<double>(longest_name) + 10;
  return {left, top + 20, kPageWidth - kPageMargin - kFiguresWidth - left,
          kBarPitch * static_cast<double>(bars.size())};
}

double draw_modelled_bars(Svg& svg, double top, std::span<const Bar> bars) {
  const auto speed_of = [](const Sample& sample) { return sample.speed(sample.memory_bound); };
  std::array<double, 2> fastest = {};  // In GFLOPS and in GB/s.
  for (const Bar& bar : bars) {
    double& speed = fastest[bar.sample.memory_bound ? 1 : 0];
    speed = std::max(speed, speed_of(bar.sample));
  }
  const Box area = area_of_bars(top, bars);
  svg.text({area.left, top + 8}, "modelled, not measured: speed beside the fastest in the same unit",
           kModelledFont);
  double middle = area.top + kBarPitch / 2;
  for (const auto& [name, sample] : bars) {
    const double share = speed_of(sample) > 0 ? speed_of(sample) / fastest[sample.memory_bound ? 1 : 0] : 0;
    svg.text({area.left - 10, middle}, shorten(name, kLongestBarName), kLabelFont.ending());
    svg.fill({area.left, middle - kBarThickness / 2, area.width * share, kBarThickness}, kModelledColour);
    svg.text({area.right() + kFiguresWidth, middle},
             concat('~', format_seconds(sample.modelled_seconds), ", ", format_bound_speed(sample)),
             kModelledFont.ending());
    middle += kBarPitch;
  }
  return area.bottom() + 8;
}

double draw_measured_bars(Svg& svg, double top, std::span<const Bar> bars) {
  double largest_share = 1;
  for (const Bar& bar : bars) largest_share = std::max(largest_share, bar.sample.roof_share);
  const Box area = area_of_bars(top, bars);
  draw_share_grid(svg, area, largest_share);
  Box lane = {area.left, area.top, area.width, kBarPitch};
  for (const Bar& bar : bars) {
    draw_bar(svg, lane, bar, largest_share);
    lane.top += kBarPitch;
  }
  const double roof_x = area.left + area.width / largest_share;
  svg.line({roof_x, area.top - 4}, {roof_x, area.bottom()}, kRoofStroke);
  svg.text({roof_x, area.top - 12}, "roof", kRoofFont.centred());
  draw_bar_legend(svg, {area.left, area.bottom() + 34}, largest_share);
  return area.bottom() + 42;
}

}  // namespace

double draw_bars(Svg& svg, double top, std::span<const Bar> bars) {
  std::vector<Bar> measured;
  std::vector<Bar> modelled;
  for (const Bar& bar : bars) (bar.sample.is_modelled() ? modelled : measured).push_back(bar);
  if (!measured.empty())
    top = draw_measured_bars(svg, top, measured) + (modelled.empty() ? 0 : kBarPitch / 2);
  return modelled.empty() ? top : draw_modelled_bars(svg, top, modelled);
}

}  // namespace mlc::cli
