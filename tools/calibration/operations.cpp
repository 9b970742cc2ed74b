#include "calibration/operations.h"

#include <array>
#include <cmath>
#include <numeric>

#include "op/model/rough.h"

namespace mlc::cli {
namespace {

constexpr double kLeastCycles = 2e4;
constexpr double kMostCycles = 3e7;

using Moves = PerOperand<int64_t>;
constexpr Moves kRow = {1, 0, 1};
constexpr Moves kColumn = {0, 1, 1};
constexpr Moves kTerm = {1, 1, 0};
constexpr Moves kBatch = {1, 1, 1};
constexpr Moves kReduced = {1, 0, 0};

double log_uniform(Random& random, double least, double most) {
  return least * std::pow(most / least, random.fraction());
}

/// Real sizes are often powers of two, whose strides collide in caches, or multiples of a vector.
int64_t draw_extent(Random& random, double most) {
  const double size = log_uniform(random, 2, most);
  const double kind = random.fraction();
  if (kind < 0.35) return int64_t{1} << std::lround(std::log2(size));
  return kind < 0.55 ? 8 * std::lround(std::ceil(size / 8)) : std::lround(size);
}

/// With strides of 1 in the tensors that each axis moves.
Operation draw_axes(Random& random) {
  Operation op{.types =
                   all_of_type(kFloatingDTypes[random.chance(0.7) ? random.below(2) : 2 + random.below(2)])};
  const double kind = random.fraction();
  if (kind < 0.2) {
    for (const Moves& moves : {kRow, kColumn, kTerm}) op.axes.push_back({draw_extent(random, 4096), moves});
    if (random.chance(0.25)) op.axes.push_back({draw_extent(random, 256), kBatch});
    return op;
  }
  if (kind < 0.45) {
    // A small matrix times one axis of a large tensor, where arithmetic and memory take about as long.
    for (const Moves& moves : {kColumn, kTerm}) op.axes.push_back({6 + draw_extent(random, 128), moves});
    for (int axes = 2 + random.below(3); axes > 0; --axes)
      op.axes.push_back({2 + draw_extent(random, 512), kRow});
    return op;
  }
  op.input_count = kind < 0.88 ? 2 : 1;
  const int rank = 2 + random.below(7);
  for (int axis = 0; axis < rank; ++axis) {
    const Moves of_two = std::array{kRow, kColumn, kTerm, kBatch}[random.below(10) / 3];
    const Moves of_one = random.chance(0.15) ? kReduced : kRow;
    op.axes.push_back(
        {draw_extent(random, std::exp2(4 + 24.0 / rank)), op.input_count == 2 ? of_two : of_one});
  }
  return op;
}

void lay_out_densely(Operation& op, Operand operand, Random& random) {
  AxisList order = op.memory_order(operand);
  random.shuffle(order);
  int64_t stride = 1;
  for (const int axis : order) {
    op.axes[axis].strides[operand] = stride;
    stride *= op.axes[axis].extent;
  }
}

}  // namespace

Operation draw_operation(Random& random, const Machine& machine, double most_bytes) {
  // Most real time goes to long operations, so half of the draws come from the top of the range.
  const double wanted =
      log_uniform(random, random.chance(0.5) ? kLeastCycles : kMostCycles / 20, kMostCycles);
  while (true) {
    Operation op = draw_axes(random);
    if (op.bytes(kA) + op.bytes(kB) + op.bytes(kC) > most_bytes) continue;
    for (const Operand operand : kOperands) lay_out_densely(op, operand, random);
    op = fuse_axes(op);
    // A tiny cap on the bytes must not make this endless.
    const double cycles = rough_cycles(op, machine);
    if (cycles < wanted && (2 * cycles > wanted || random.chance(0.001))) return op;
  }
}

}  // namespace mlc::cli
