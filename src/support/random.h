#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace mlc {

/// SplitMix64. Unlike the distributions of <random>, it gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    state_ += 0x9e3779b97f4a7c15;
    uint64_t mixed = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  /// In [0, bound).
  template <typename Integer>
  Integer below(Integer bound) {
    return static_cast<Integer>(bits() % static_cast<uint64_t>(bound));
  }

  /// In [0, 1).
  double fraction() { return static_cast<double>(static_cast<int64_t>(bits() >> 11)) * 0x1p-53; }

  bool chance(double probability) { return fraction() < probability; }

  template <typename Items>
  void shuffle(Items& items) {
    for (size_t place = items.size(); place > 1; --place) std::swap(items[place - 1], items[below(place)]);
  }

 private:
  uint64_t state_;
};

}  // namespace mlc
