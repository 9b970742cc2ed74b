#pragma once

#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace mlc {

/// The first few, unless MLC_SEEDS=FIRST,COUNT asks for others.
inline std::vector<int> seeds(int usual_count) {
  int first = 0;
  int count = usual_count;
  if (const char* text = std::getenv("MLC_SEEDS")) REQUIRE(std::sscanf(text, "%d,%d", &first, &count) == 2);
  std::vector<int> numbers;
  for (int seed = first; seed < first + count; ++seed) numbers.push_back(seed);
  return numbers;
}

}  // namespace mlc
