#include "op/compiled_operation.h"

#include <algorithm>

#include "op/describe.h"
#include "op/lower.h"
#include "op/planner.h"

namespace mlc {
namespace {

/// The operation as it writes one partial sum: densely, in C's order, and untouched.
Operation into_partial_sum(Operation op) {
  int64_t stride = 1;
  for (const int axis : op.memory_order(kC)) {
    op.axes[axis].strides[kC] = stride;
    stride *= op.axes[axis].extent;
  }
  op.touches = {};
  op.whole_bytes[kC] = 0;
  return op;
}

Operation gather_partial_sums(const Operation& op, const BlockProgram& program) {
  const Operation partial = into_partial_sum(op);
  Operation gather{.types = op.types, .input_count = 1, .touches = op.touches};
  gather.axes.push_back({program.partials, {program.partial_bytes / element_bytes(op.types.sum), 0, 0}});
  for (const int axis : op.memory_order(kC)) {
    gather.axes.push_back(
        {op.axes[axis].extent, {partial.axes[axis].strides[kC], 0, op.axes[axis].strides[kC]}});
  }
  return fuse_axes(gather);
}

}  // namespace

CompiledOperation::CompiledOperation(const Operation& operation, const Machine& machine, KernelSet& kernels)
    : machine_(machine) {
  const auto compile = [&](const Operation& op, int64_t partials) {
    Schedule schedule = plan_operation(op, partials, machine);
    BlockProgram program = lower(schedule, machine, kernels);
    return Pass{std::move(schedule), std::move(program)};
  };
  const Operation op = fuse_axes(operation);
  const int64_t partials = choose_partials(op, machine);
  main_ = compile(partials > 1 ? fuse_axes(into_partial_sum(op)) : op, partials);
  if (partials > 1) gather_ = compile(gather_partial_sums(op, main_.program), 1);
}

std::optional<std::pair<KernelRef, bool>> CompiledOperation::sole_kernel() const {
  if (gather_ || !main_.program.is_one_call) return std::nullopt;
  return std::pair(main_.program.variants.front().mains.front(), main_.program.swapped);
}

int64_t CompiledOperation::scratch_bytes() const {
  return partial_sums_bytes() +
         std::max(main_.program.scratch_bytes(), gather_ ? gather_->program.scratch_bytes() : 0);
}

void CompiledOperation::run(const KernelSet& kernels, const void* a, const void* b, void* c,
                            std::byte* scratch) const {
  if (!gather_) return main_.program.run(kernels, a, b, c, scratch);
  std::byte* buffers = scratch + partial_sums_bytes();
  main_.program.run(kernels, a, b, scratch, buffers);
  gather_->program.run(kernels, scratch, nullptr, c, buffers);
}

std::vector<std::string> CompiledOperation::describe(const std::vector<KernelListing>& listings) const {
  std::vector<std::string> lines = mlc::describe(main_.schedule, main_.program, machine_, listings);
  if (gather_) {
    lines.emplace_back("then the partial sums are added:");
    for (const std::string& line : mlc::describe(gather_->schedule, gather_->program, machine_, listings)) {
      lines.push_back("  " + line);
    }
  }
  return lines;
}

}  // namespace mlc
