#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "plot/charts.h"
#include "plot/style.h"
#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

struct CurvePoint {
  double size = 0;
  double speed = 0;
  double roof = 0;  ///< 0 if the speed is modelled.
};

/// The points that share all other settings, in ascending order.
struct Curve {
  std::string title;
  bool modelled = false;
  std::vector<CurvePoint> points;
};

/// More curves than colours go into further charts.
constexpr std::array<std::string_view, 6> kCurveColours = {kComputeColour, "#d9730d", kMemoryColour,
                                                           "#8250df",      "#bf3989", "#57606a"};

/// Places sizes from 0 to 1, by their logarithm if the sweep's steps grow.
class SizeAxis {
 public:
  explicit SizeAxis(std::span<const Curve> curves) {
    for (const Curve& curve : curves) {
      for (const CurvePoint& point : curve.points) sizes_.push_back(point.size);
    }
    std::ranges::sort(sizes_);
    sizes_.erase(std::unique(sizes_.begin(), sizes_.end()), sizes_.end());
    least_ = sizes_.front();
    most_ = sizes_.back();
    const double median = sizes_[(sizes_.size() - 1) / 2];
    logarithmic_ = sizes_.size() > 2 && least_ > 0 && share_of(median) < 0.25;
  }

  double share_of(double size) const {
    if (least_ == most_) return 0.5;
    return logarithmic_ ? std::log(size / least_) / std::log(most_ / least_)
                        : (size - least_) / (most_ - least_);
  }

  /// The swept sizes themselves if they are few or uneven, and otherwise round numbers.
  std::vector<double> ticks() const {
    constexpr int kMostTicks = 16;
    std::vector<double> sizes;
    if (logarithmic_ || sizes_.size() <= kMostTicks || least_ == most_) {
      for (const double size : sizes_) {
        if (sizes.empty() || share_of(size) - share_of(sizes.back()) > 0.9 / kMostTicks)
          sizes.push_back(size);
      }
      return sizes;
    }
    const double step = std::max(round_step(most_ - least_, 10), 1.0);
    for (auto tick = static_cast<int64_t>(std::ceil(least_ / step));
         static_cast<double>(tick) * step <= most_; ++tick) {
      sizes.push_back(static_cast<double>(tick) * step);
    }
    return sizes;
  }

 private:
  std::vector<double> sizes_;
  double least_ = 0;
  double most_ = 0;
  bool logarithmic_ = false;
};

std::vector<Curve> curves_of(const Case& item, size_t across, std::span<const Sample> samples,
                             bool in_bytes) {
  const Sweep& sweep = item.sweeps[across];
  std::map<std::vector<int64_t>, Curve> by_other_indices;
  for (int64_t point = 0; point < std::ssize(samples); ++point) {
    const Sample& sample = samples[point];
    const double speed = sample.speed(in_bytes);
    if (speed <= 0) continue;
    std::vector<int64_t> indices = item.indices_at(point);
    const auto size = static_cast<double>(sweep.number(std::exchange(indices[across], 0)));
    Curve& curve = by_other_indices[indices];
    if (curve.points.empty()) {
      SweptSettings settings = item.swept_settings(point);
      settings.erase(sweep.setting);
      curve = {format_swept({}, settings), sample.is_modelled()};
    }
    curve.points.push_back({size, speed, sample.is_measured() ? speed / sample.roof_share : 0});
  }
  std::vector<Curve> curves;
  for (auto& [indices, curve] : by_other_indices) {
    std::ranges::sort(curve.points, {}, &CurvePoint::size);
    curves.push_back(std::move(curve));
  }
  return curves;
}

/// Returns the speed at the top of the area.
double draw_speed_grid(Svg& svg, const Box& area, std::span<const Curve> curves) {
  double highest = 0;
  for (const Curve& curve : curves) {
    for (const CurvePoint& point : curve.points) highest = std::max({highest, point.speed, point.roof});
  }
  const double step = round_step(highest, 6);
  const int steps = static_cast<int>(highest / step) + 1;
  for (int tick = 0; tick <= steps; ++tick) {
    const double y = area.bottom() - area.height * tick / steps;
    svg.line({area.left, y}, {area.right(), y}, kGridStroke);
    svg.text({area.left - 8, y}, format_general(tick * step, 6), kQuietFont.ending());
  }
  return steps * step;
}

/// Where sizes and speeds lie on the page.
struct LineFrame {
  Box area;
  SizeAxis axis;
  double top_speed = 0;

  Position place(double size, double speed) const {
    return {area.left + area.width * axis.share_of(size), area.bottom() - area.height * speed / top_speed};
  }
};

/// A curve that is alone has its roof named beside it. Among several, a roof has its curve's colour.
void draw_curve(Svg& svg, const LineFrame& frame, const Curve& curve, std::string_view colour,
                bool is_alone) {
  std::vector<Position> speeds;
  std::vector<Position> roofs;
  for (const CurvePoint& point : curve.points) {
    speeds.push_back(frame.place(point.size, point.speed));
    roofs.push_back(frame.place(point.size, point.roof));
  }
  if (!curve.modelled) {
    svg.polyline(roofs, is_alone ? kRoofStroke : Stroke{.colour = colour, .dashed = true});
    if (is_alone) svg.text({roofs.back().x + 8, roofs.back().y}, "roof", kRoofFont);
  }
  svg.polyline(speeds, {colour, 2});
  constexpr size_t kMostDots = 64;
  if (speeds.size() > kMostDots) return;
  for (const Position& speed : speeds) {
    svg.dot(speed, 3, colour);
    if (curve.modelled) svg.dot(speed, 1.8, "#fff");
  }
}

double draw_line_chart(Svg& svg, double top, const Sweep& sweep, std::span<const Curve> curves,
                       bool in_bytes) {
  constexpr double kLegendPitch = 16;
  constexpr size_t kLongestTitle = 90;
  const Box area = {kPageMargin + 44, top + 28, kPageWidth - 2 * kPageMargin - 80, 260};
  const LineFrame frame = {area, SizeAxis(curves), draw_speed_grid(svg, area, curves)};
  svg.text({kPageMargin, top + 8}, in_bytes ? "GB/s" : "GFLOPS", kQuietFont);
  for (const double size : frame.axis.ticks()) {
    svg.text({frame.place(size, 0).x, area.bottom() + 14}, format_fixed(size, 0), kQuietFont.centred());
  }
  svg.text({area.left + area.width / 2, area.bottom() + 32}, sweep.name(), kLabelFont.centred());

  const bool is_alone = curves.size() == 1;
  double bottom = area.bottom() + 40;
  const auto add_to_legend = [&](const Stroke& stroke, std::string_view text) {
    const double y = bottom + kLegendPitch / 2;
    svg.line({area.left, y}, {area.left + 26, y}, stroke);
    svg.text({area.left + 34, y}, text, kQuietFont);
    bottom += kLegendPitch;
  };
  for (size_t index = 0; index < curves.size(); ++index) {
    const Curve& curve = curves[index];
    std::string_view colour = kCurveColours[index];
    if (is_alone && in_bytes) colour = kMemoryColour;
    if (is_alone && curve.modelled) colour = kModelledColour;
    draw_curve(svg, frame, curve, colour, is_alone);
    std::string title = shorten(curve.title, kLongestTitle);
    if (curve.modelled) title += concat(title.empty() ? "" : ": ", "modelled, not measured");
    if (!title.empty()) add_to_legend({colour, 2}, title);
  }
  if (!is_alone && !std::ranges::all_of(curves, &Curve::modelled))
    add_to_legend({.colour = kQuietFont.colour, .dashed = true}, "roof");
  return bottom;
}

}  // namespace

double draw_lines(Svg& svg, double top, const Case& item, size_t across, std::span<const Sample> samples) {
  const bool in_bytes = only_move_data(samples);
  const std::vector<Curve> curves = curves_of(item, across, samples, in_bytes);
  for (size_t first = 0; first < curves.size(); first += kCurveColours.size()) {
    const size_t count = std::min(kCurveColours.size(), curves.size() - first);
    top = draw_line_chart(svg, top, item.sweeps[across], std::span(curves).subspan(first, count), in_bytes);
  }
  return top;
}

}  // namespace mlc::cli
