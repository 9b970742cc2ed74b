#include <doctest/doctest.h>

#include "kernel/copy.h"

namespace mlc {
namespace {

/// Each loop is its extent, and its strides in A and in C.
TransposingTile tile_for(std::initializer_list<std::array<int64_t, 3>> loops,
                         Target target = Target::Avx512) {
  Kernel copy{.kind = Kernel::Kind::Copy};
  for (const auto& [extent, in_a, in_c] : loops) copy.loops.push_back({extent, {in_a, 0, in_c}});
  return transposing_tile(copy, target).value_or(TransposingTile{.cell = 0});
}

int64_t cells_of(const TileSide& side) { return side.inner * side.tile; }

TEST_CASE("a transposing tile runs on through short axes until it is a line each way") {
  const auto reversal = [](Target target) {
    return tile_for(
        {{2, 1, 128}, {2, 2, 64}, {2, 4, 32}, {2, 8, 16}, {2, 16, 8}, {2, 32, 4}, {2, 64, 2}, {2, 128, 1}},
        target);
  };
  CHECK(cells_of(reversal(Target::Avx512).rows) == 16);
  for (const Target target : kAllTargets) {
    CHECK(reversal(target).columns.whole == std::vector<size_t>{7, 6, 5});
    CHECK(cells_of(reversal(target).columns) == 16);
    CHECK(cells_of(reversal(target).rows) >= 4);
  }
  CHECK(cells_of(tile_for({{100, 1, 300}, {100, 100, 3}, {3, 10'000, 1}}).columns) == 15);
}

TEST_CASE("short rows that both tensors share are transposed as cells, if a chunk holds whole ones") {
  const auto rows_of = [](int64_t length) {
    return tile_for({{50, length, 70 * length}, {70, 50 * length, length}, {length, 1, 1}});
  };
  CHECK(rows_of(2).cell == 2);
  CHECK(rows_of(4).cell == 4);
  CHECK(rows_of(3).cell == 0);
  CHECK(rows_of(8).cell == 0);
}

}  // namespace
}  // namespace mlc
