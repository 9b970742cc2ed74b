#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "bench/row.h"

namespace mlc::cli {

/// The median times of an earlier run. A point is known by its name, its type and its shapes, and by each
/// setting that either run sweeps.
class Baseline {
 public:
  /// Reads what `mlc bench --json` wrote. Throws Failure.
  Baseline(std::string path, double max_slowdown);

  /// Empty if the baseline lacks the point. Points that look alike are paired in order. One that is too slow
  /// may have been disturbed, so it is timed again, up to twice, and the report gets the fastest timing.
  std::optional<BaselineVerdict> compare(Report& report, const SweptSettings& swept,
                                         const std::function<Timing()>& time_again);

  /// Warns of the points that the baseline lacked, and of all that was measured under other conditions.
  /// Throws Failure if it lacked every point: such a gate never closes.
  void check_comparability() const;

 private:
  using Key = std::tuple<std::string, std::string, Shapes>;

  struct Point {
    double seconds = 0;
    std::string target;
    int threads = 0;
    bool sweeps_target = false;
    bool sweeps_threads = false;
    std::string swept_schedule;  ///< Empty if schedules were not swept.

    bool has_settings_of(const Report& report, const SweptSettings& swept) const;
  };

  void read();
  void note_if_different(std::string_view condition, const std::string& earlier, const std::string& now);

  std::string path_;
  double max_slowdown_;
  std::multimap<Key, Point> points_;
  std::set<std::string> differences_;
  int64_t compared_ = 0;
  int64_t missed_ = 0;
};

}  // namespace mlc::cli
