#include "op/operation.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/arithmetic.h"

namespace mlc {
namespace {

bool continues(const Axis& outer, const Axis& inner) {
  return outer.family == inner.family && std::ranges::all_of(kOperands, [&](Operand operand) {
           return outer.strides[operand] == inner.strides[operand] * inner.extent;
         });
}

}  // namespace

Kernel::Kind Operation::kind() const {
  if (input_count == 2) return Kernel::Kind::Contract;
  if (input_count == 0) return Kernel::Kind::Touch;
  return std::ranges::any_of(axes, &Axis::is_sum) ? Kernel::Kind::Reduce : Kernel::Kind::Copy;
}

double Operation::elements(Operand operand) const {
  double count = 1;
  for (const Axis& axis : axes) count *= axis.moves(operand) ? static_cast<double>(axis.extent) : 1;
  return count;
}

double Operation::terms() const {
  double count = 1;
  for (const Axis& axis : axes) count *= axis.is_sum() ? static_cast<double>(axis.extent) : 1;
  return count;
}

AxisList Operation::memory_order(Operand operand) const {
  AxisList order;
  order.reserve(axes.size());
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis].moves(operand)) order.push_back(axis);
  }
  std::ranges::sort(order, {},
                    [&](int axis) { return std::pair(std::abs(axes[axis].strides[operand]), axis); });
  return order;
}

Operation fuse_axes(Operation operation, std::vector<AxisList>* members) {
  std::vector<Axis>& axes = operation.axes;
  for (int axis = 0; members != nullptr && axis < std::ssize(axes); ++axis) {
    if (axes[axis].extent != 1) members->push_back({axis});
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  for (size_t inner = 0; inner < axes.size();) {
    const auto outer = std::ranges::find_if(
        axes, [&](const Axis& axis) { return &axis != &axes[inner] && continues(axis, axes[inner]); });
    if (outer == axes.end()) {
      ++inner;
      continue;
    }
    axes[inner].extent = checked_multiply(axes[inner].extent, outer->extent);
    if (members != nullptr) {
      const auto taken = members->begin() + (outer - axes.begin());
      (*members)[inner].insert((*members)[inner].begin(), taken->begin(), taken->end());
      members->erase(taken);
    }
    axes.erase(outer);
    inner = 0;
  }
  return operation;
}

Operation swap_inputs(Operation operation) {
  for (Axis& axis : operation.axes) std::swap(axis.strides[kA], axis.strides[kB]);
  std::swap(operation.types.stored[kA], operation.types.stored[kB]);
  std::swap(operation.types.conjugated[kA], operation.types.conjugated[kB]);
  std::swap(operation.constant[kA], operation.constant[kB]);
  std::swap(operation.whole_bytes[kA], operation.whole_bytes[kB]);
  return operation;
}

}  // namespace mlc
