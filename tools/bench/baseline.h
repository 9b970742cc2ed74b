#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "bench/row.h"

namespace mlc::cli {

/// The median times of an earlier run. A point is known by its name, its type and its shapes.
class Baseline {
 public:
  /// Reads what `mlc bench --json` wrote. Throws Failure.
  Baseline(std::string path, double max_slowdown);

  /// Empty if the baseline lacks the point. Points that look alike are paired in order.
  std::optional<BaselineVerdict> compare(const Report& report);

  /// Warns of the points that the baseline lacked. Throws Failure if that was all: such a gate never closes.
  void check_coverage() const;

 private:
  using Key = std::tuple<std::string, std::string, Shapes>;

  void read();

  std::string path_;
  double max_slowdown_;
  std::multimap<Key, double> seconds_;
  int64_t compared_ = 0;
  int64_t missed_ = 0;
};

}  // namespace mlc::cli
