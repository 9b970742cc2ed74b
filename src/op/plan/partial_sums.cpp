#include "op/plan/partial_sums.h"

#include <algorithm>
#include <bit>

#include "op/model/rough.h"
#include "support/arithmetic.h"
#include "support/buffer.h"

namespace mlc {
namespace {

/// A large input that is read once, along k, shares out by its rows; splitting k would only cut its runs
/// short.
bool is_shared_by_rows(const Operation& op) {
  constexpr double kEnoughRows = 512;
  const Operand large = op.elements(kA) >= op.elements(kB) ? kA : kB;
  const AxisList order = op.memory_order(large);
  const double rows = op.elements(large) / op.terms();
  return !order.empty() && op.axes[order.front()].is_sum() && rows >= kEnoughRows &&
         op.elements(kC) < 16 * rows;
}

}  // namespace

int64_t choose_partials(const Operation& op, const Machine& machine) {
  constexpr double kShareableElements = 64 * 64 * 64;
  constexpr double kLeastTerms = 256;
  constexpr double kMostOverhead = 0.015;
  if (op.elements(kC) >= kShareableElements || is_shared_by_rows(op)) return 1;
  const Prices& prices = machine.prices();
  const auto moving = [&](double bytes) { return bytes / kCacheLineBytes * prices.memory_line; };
  const double cycles = std::max(op.elements(kC) * op.terms() * rates_of(machine, op.types.sum).multiply_add,
                                 moving(op.bytes(kA) + op.bytes(kB)));
  const double most =
      std::min({static_cast<double>(kMostPartials), op.terms() / kLeastTerms,
                cycles / (4 * prices.work_of_thread), kMostOverhead * cycles / moving(2 * op.bytes(kC)),
                static_cast<double>(machine.most_partial_sum_bytes) / op.bytes(kC)});
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max(most, 1.0))));
}

Operation into_partial_sum(Operation op) {
  int64_t stride = 1;
  for (const int axis : op.memory_order(kC)) {
    op.axes[axis].strides[kC] = stride;
    stride *= op.axes[axis].extent;
  }
  op.types.stored[kC] = op.types.sum;
  op.touches = {};
  op.whole_bytes[kC] = 0;
  return op;
}

int64_t partial_sum_bytes(const Operation& op) {
  return round_up(static_cast<int64_t>(op.elements(kC)) * element_bytes(op.types.sum), kCacheLineBytes);
}

Operation gather_partial_sums(const Operation& op, int64_t partials) {
  const Operation partial = into_partial_sum(op);
  Operation gather{.types = op.types, .input_count = 1, .touches = op.touches};
  gather.types.stored[kA] = op.types.sum;
  gather.axes.push_back({partials, {partial_sum_bytes(op) / element_bytes(op.types.sum), 0, 0}});
  for (const int axis : op.memory_order(kC)) {
    gather.axes.push_back(
        {op.axes[axis].extent, {partial.axes[axis].strides[kC], 0, op.axes[axis].strides[kC]}});
  }
  return fuse_axes(gather);
}

}  // namespace mlc
