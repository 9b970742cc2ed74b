// Bars show the share of the roof, which lets compute-bound and memory-bound cases stand side by side.

#include <algorithm>

#include "plot/charts.h"
#include "plot/style.h"
#include "report/format.h"

namespace mlc::cli {
namespace {

constexpr size_t kLongestBarName = 32;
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

}  // namespace

double draw_bars(Svg& svg, double top, std::span<const Bar> bars) {
  size_t longest_name = 0;
  double largest_share = 1;
  for (const Bar& bar : bars) {
    longest_name = std::max(longest_name, std::min(text_width(bar.name), kLongestBarName));
    largest_share = std::max(largest_share, bar.sample.roof_share);
  }
  const double left = kPageMargin + kLabelFont.letter_width() * static_cast<double>(longest_name) + 10;
  const Box area = {left, top + 20, kPageWidth - kPageMargin - kFiguresWidth - left,
                    kBarPitch * static_cast<double>(bars.size())};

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

}  // namespace mlc::cli
