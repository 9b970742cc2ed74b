// What all charts have in common.

#pragma once

#include <cmath>
#include <string_view>

#include "plot/svg.h"

namespace mlc::cli {

constexpr double kPageWidth = 860;
constexpr double kPageMargin = 24;

constexpr std::string_view kComputeColour = "#2f6db5";
constexpr std::string_view kMemoryColour = "#2a9d8f";
constexpr std::string_view kModelledColour = "#9a6700";
constexpr std::string_view kRoofColour = "#c8452f";

constexpr Font kTitleFont = {.colour = "#1f2328", .size = 14, .bold = true};
constexpr Font kLabelFont = {.colour = "#1f2328"};
constexpr Font kQuietFont = {.colour = "#656d76", .size = 11};
constexpr Font kModelledFont = {.colour = kModelledColour, .size = 11};
constexpr Font kRoofFont = {.colour = kRoofColour, .size = 11};

constexpr Stroke kGridStroke = {.colour = "#e3e6ea"};
constexpr Stroke kRoofStroke = {.colour = kRoofColour, .width = 1.5, .dashed = true};

/// A step of 1, 2 or 5 times a power of ten that cuts `range` into at most `most_steps`.
inline double round_step(double range, int most_steps) {
  const double power = std::pow(10, std::floor(std::log10(range / most_steps)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * most_steps >= range) return factor * power;
  }
  return 10 * power;
}

}  // namespace mlc::cli
