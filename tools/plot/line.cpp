#include <algorithm>
#include <cmath>

#include "plot/charts.h"
#include "plot/style.h"
#include "report/format.h"
#include "support/text.h"

namespace mlc::cli {
namespace {

struct CurvePoint {
  double size = 0;
  double speed = 0;
  double roof = 0;
};

/// Places sizes from 0 to 1, by their logarithm if the sweep's steps grow.
class SizeAxis {
 public:
  explicit SizeAxis(const std::vector<CurvePoint>& curve)
      : least_(curve.front().size), most_(curve.back().size) {
    const double median = curve[(curve.size() - 1) / 2].size;
    logarithmic_ = curve.size() > 2 && least_ > 0 && share_of(median) < 0.25;
  }

  double share_of(double size) const {
    if (least_ == most_) return 0.5;
    return logarithmic_ ? std::log(size / least_) / std::log(most_ / least_)
                        : (size - least_) / (most_ - least_);
  }

  /// The swept sizes themselves if they are few or uneven, and otherwise round numbers.
  std::vector<double> ticks(const std::vector<CurvePoint>& curve) const {
    constexpr int kMostTicks = 16;
    std::vector<double> sizes;
    if (logarithmic_ || curve.size() <= kMostTicks || least_ == most_) {
      for (const CurvePoint& point : curve) {
        if (sizes.empty() || share_of(point.size) - share_of(sizes.back()) > 0.9 / kMostTicks)
          sizes.push_back(point.size);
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
  double least_;
  double most_;
  bool logarithmic_ = false;
};

std::vector<CurvePoint> curve_of(const Sweep& sweep, std::span<const Sample> samples, bool in_bytes) {
  std::vector<CurvePoint> curve;
  for (int64_t i = 0; i < std::ssize(samples); ++i) {
    const double speed = in_bytes ? samples[i].gbs : samples[i].gflops;
    if (!samples[i].is_measured() || speed <= 0) continue;
    curve.push_back({static_cast<double>(sweep.size(i)), speed, speed / samples[i].roof_share});
  }
  std::ranges::sort(curve, {}, &CurvePoint::size);
  return curve;
}

/// Returns the speed at the top of the area.
double draw_speed_grid(Svg& svg, const Box& area, const std::vector<CurvePoint>& curve) {
  double highest = 0;
  for (const CurvePoint& point : curve) highest = std::max({highest, point.speed, point.roof});
  const double step = round_step(highest, 6);
  const int steps = static_cast<int>(highest / step) + 1;
  for (int tick = 0; tick <= steps; ++tick) {
    const double y = area.bottom() - area.height * tick / steps;
    svg.line({area.left, y}, {area.right(), y}, kGridStroke);
    svg.text({area.left - 8, y}, format_general(tick * step, 6), kQuietFont.ending());
  }
  return steps * step;
}

}  // namespace

double draw_line(Svg& svg, double top, const Sweep& sweep, std::span<const Sample> samples) {
  const bool in_bytes = std::ranges::none_of(samples, [](const Sample& sample) { return sample.gflops > 0; });
  const std::vector<CurvePoint> curve = curve_of(sweep, samples, in_bytes);
  if (curve.empty()) return top;

  const Box area = {kPageMargin + 44, top + 28, kPageWidth - 2 * kPageMargin - 80, 260};
  const SizeAxis axis(curve);
  const double top_speed = draw_speed_grid(svg, area, curve);
  const auto place = [&](double size, double speed) {
    return Position{area.left + area.width * axis.share_of(size),
                    area.bottom() - area.height * speed / top_speed};
  };
  svg.text({kPageMargin, top + 8}, in_bytes ? "GB/s" : "GFLOPS", kQuietFont);
  for (const double size : axis.ticks(curve)) {
    svg.text({place(size, 0).x, area.bottom() + 14}, format_fixed(size, 0), kQuietFont.centred());
  }
  svg.text({area.left + area.width / 2, area.bottom() + 32}, sweep.label, kLabelFont.centred());

  std::vector<Position> speeds;
  std::vector<Position> roofs;
  for (const CurvePoint& point : curve) {
    speeds.push_back(place(point.size, point.speed));
    roofs.push_back(place(point.size, point.roof));
  }
  svg.polyline(roofs, kRoofStroke);
  svg.text({roofs.back().x + 8, roofs.back().y}, "roof", kRoofFont);
  const std::string_view colour = in_bytes ? kMemoryColour : kComputeColour;
  svg.polyline(speeds, {colour, 2});
  constexpr size_t kMostDots = 64;
  if (speeds.size() <= kMostDots) {
    for (const Position& speed : speeds) svg.dot(speed, 3, colour);
  }
  return area.bottom() + 40;
}

}  // namespace mlc::cli
