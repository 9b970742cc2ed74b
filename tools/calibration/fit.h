#pragma once

#include <span>

#include "calibration/samples.h"

namespace mlc::cli {

/// How well a profile explains some contests. Each figure is a geometric mean of ratios, and at best 1.
struct Fitness {
  /// The time of the schedule that the model prefers, over that of the fastest.
  double regret = 1;
  /// Between the model's time and the measured one, whichever is larger.
  double error = 1;
};

Fitness fitness_of(const Profile& profile, std::span<const Contest> contests);

/// The profile, with those prices fitted that are for fitting.
Profile fit_prices(Profile profile, std::span<const Contest> contests);

}  // namespace mlc::cli
