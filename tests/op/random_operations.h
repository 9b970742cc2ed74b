#pragma once

#include <array>

#include "op/machine.h"
#include "op/operation.h"
#include "profiles.h"
#include "random_types.h"

namespace mlc {

/// With caches this small, small shapes need all that large ones do.
inline Machine tiny_machine(Target target, Random& random) {
  const int64_t l2 = int64_t{2048} << random.below(8);
  return {target, profile_with({l2 / 4, l2, 0}, random.chance(0.5) ? "zen4" : "icelake"),
          1 + random.below(5)};
}

/// Gives the tensor's axes a random order, and at times gaps, reversals and repeats.
inline void lay_out(Operation& op, Operand operand, Random& random) {
  AxisList order = op.memory_order(operand);
  random.shuffle(order);
  const bool is_view = random.chance(0.2);
  int64_t stride = is_view && random.chance(0.3) ? 2 : 1;
  for (const int axis : order) {
    const bool repeats = is_view && operand != kC && random.chance(0.1);
    op.axes[axis].strides[operand] = repeats ? 0 : is_view && random.chance(0.2) ? -stride : stride;
    stride = stride * op.axes[axis].extent + (is_view ? random.below(3) : 0);
  }
}

inline ElementTypes random_types(DType result, Random& random) {
  ElementTypes types = all_of_type(result);
  for (const Operand input : {kA, kB}) {
    types.stored[input] = random_operand_type(result, random);
    types.conjugated[input] = is_complex(types.stored[input]) && random.chance(0.3);
  }
  return types;
}

inline Operation random_operation(Random& random) {
  constexpr std::array kExtents = {2, 3, 4, 5, 7, 8, 12, 16, 17, 20, 32, 37, 48, 64, 100, 131, 1500};
  constexpr std::array<PerOperand<int64_t>, 5> kKinds = {
      {{1, 0, 1}, {0, 1, 1}, {1, 1, 0}, {1, 1, 1}, {1, 0, 0}}};
  Operation op{.types = random_types(random_result_type(random), random),
               .input_count = random.chance(0.75) ? 2 : 1};
  int64_t volume = 1;
  for (int tries = random.below(8); tries > 0; --tries) {
    const int64_t extent = kExtents[random.below(kExtents.size())];
    if (volume * extent > 60'000) continue;
    volume *= extent;
    op.axes.push_back({extent, kKinds[op.input_count == 2  ? random.below(7) % 4
                                      : random.chance(0.3) ? 4
                                                           : 0]});
  }
  for (const Operand operand : kOperands) lay_out(op, operand, random);
  if (random.chance(0.3)) op.touches.first = Touch::None;
  if (!is_complex(op.types.sum) && random.chance(0.2)) op.touches = {Touch::Relu, Touch::Relu};
  add_random_factors(op.touches, op.types.sum, random);
  op.constant = {random.chance(0.2), random.chance(0.2)};
  return fuse_axes(op);
}

}  // namespace mlc
