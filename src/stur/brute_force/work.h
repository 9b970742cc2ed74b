#pragma once

#include <exception>

namespace mlc::stur::brute_force {

/// Counts steps, so that the same seed checks the same elements on any machine.
struct Work {
  struct LimitReached : std::exception {};

  double spent = 0;
  double limit = 0;

  /// Call it before the steps are taken. Those that it refuses do not count.
  void charge(double steps) {
    if (spent + steps > limit) throw LimitReached();
    spent += steps;
  }
};

}  // namespace mlc::stur::brute_force
