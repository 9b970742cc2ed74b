// Coordinate descent on the logarithms of the prices. The model is there to choose, so the loss counts most
// what its choices would cost, then its errors between the schedules of one operation, and least its errors
// in the level of all of them. A weak pull towards the starting prices holds those that no contest tests.

#include "calibration/fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "op/model/cost.h"

namespace mlc::cli {
namespace {

/// Modelled times this close, as a logarithm, count as nearly a tie. That makes the loss smooth.
constexpr double kNearTie = 0.03;
constexpr double kWeightOfSpread = 1;
constexpr double kWeightOfLevel = 0.25;
/// In contests, for each squared logarithm by which a price moves.
constexpr double kPull = 0.15;
constexpr int kMostSweeps = 24;
constexpr double kFirstStep = 0.3;
constexpr double kLastStep = 0.02;

/// Like the absolute value, so that a disturbed timing has little say.
double robust(double error) { return std::hypot(error, 0.03) - 0.03; }

/// Contests with their nests worked out.
class Field {
 public:
  explicit Field(std::span<const Contest> contests) : contests_(contests) {
    for (const Contest& contest : contests) {
      for (const Contest::Entry& entry : contest.entries)
        roles_.emplace_back(contest.op, entry.schedule.lanes);
    }
  }

  /// Calls visit(modelled, measured) for each contest, with the logarithms of the times of those entries that
  /// the planner could have chosen.
  template <typename Visit>
  void for_each_contest(const Profile& profile, const Visit& visit) const {
    auto roles = roles_.begin();
    std::vector<double> modelled;
    std::vector<double> measured;
    for (const Contest& contest : contests_) {
      const Machine machine{contest.target, profile, contest.threads};
      modelled.clear();
      measured.clear();
      for (const Contest::Entry& entry : contest.entries) {
        const Estimate estimated = estimate(Nest(*roles++, entry.schedule), machine);
        if (estimated.excess > 0 && !modelled.empty()) continue;
        modelled.push_back(std::log(estimated.cycles / profile.prices.cycles_per_second));
        measured.push_back(std::log(entry.seconds));
      }
      visit(modelled, measured);
    }
  }

 private:
  std::span<const Contest> contests_;
  std::vector<Roles> roles_;
};

double loss_of_contest(const std::vector<double>& modelled, const std::vector<double>& measured) {
  const auto count = static_cast<double>(modelled.size());
  const double level = (std::accumulate(modelled.begin(), modelled.end(), 0.0) -
                        std::accumulate(measured.begin(), measured.end(), 0.0)) /
                       count;
  const double least_modelled = std::ranges::min(modelled);
  const double least_measured = std::ranges::min(measured);
  double spread = 0;
  double odds = 0;
  double regret = 0;
  for (size_t entry = 0; entry < modelled.size(); ++entry) {
    const double chosen = std::exp((least_modelled - modelled[entry]) / kNearTie);
    odds += chosen;
    regret += chosen * (measured[entry] - least_measured);
    spread += robust(modelled[entry] - measured[entry] - level);
  }
  return regret / odds + kWeightOfSpread * spread / count + kWeightOfLevel * robust(level);
}

double loss_of(const Profile& profile, const Prices& start, const Field& field) {
  double loss = 0;
  field.for_each_contest(profile, [&](const auto& modelled, const auto& measured) {
    loss += loss_of_contest(modelled, measured);
  });
  for (const PriceEntry& price : all_prices()) {
    loss += kPull * std::pow(std::log(profile.prices.*price.value / start.*price.value), 2);
  }
  return loss;
}

}  // namespace

Fitness fitness_of(const Profile& profile, std::span<const Contest> contests) {
  double regret = 0;
  double error = 0;
  Field(contests).for_each_contest(profile, [&](const auto& modelled, const auto& measured) {
    const auto preferred = std::ranges::min_element(modelled) - modelled.begin();
    regret += measured[preferred] - std::ranges::min(measured);
    error += std::abs(modelled[preferred] - measured[preferred]);
  });
  const double count = std::max<double>(1, static_cast<double>(contests.size()));
  return {std::exp(regret / count), std::exp(error / count)};
}

Profile fit_prices(Profile profile, std::span<const Contest> contests) {
  const Field field(contests);
  const Prices start = profile.prices;
  double loss = loss_of(profile, start, field);
  const auto improves = [&](double& price, double step) {
    const double before = std::exchange(price, std::clamp(price * std::exp(step), kLeastPrice, kMostPrice));
    const double after = loss_of(profile, start, field);
    if (after >= loss) price = before;
    return after < std::exchange(loss, std::min(loss, after));
  };
  // A step that helps is tried again, longer. One that does not is tried the other way, and then shorter.
  std::vector<double> steps(all_prices().size(), kFirstStep);
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    for (size_t index = 0; index < steps.size(); ++index) {
      const PriceEntry& entry = all_prices()[index];
      double& step = steps[index];
      if (entry.source != PriceSource::Fitted || std::abs(step) < kLastStep) continue;
      double& price = profile.prices.*entry.value;
      step *= improves(price, step) ? 1.2 : improves(price, -step) ? -1.2 : 0.6;
    }
  }
  return profile;
}

}  // namespace mlc::cli
