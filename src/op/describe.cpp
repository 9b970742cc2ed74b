#include "op/describe.h"

#include <set>

#include "op/cost.h"
#include "op/traffic.h"
#include "support/text.h"

namespace mlc {
namespace {

std::string describe_axis(const Schedule& schedule, int axis) {
  const Axis& info = schedule.op.axes[axis];
  const char* kind = info.is_sum() ? "k" : !info.moves(kB) ? "m" : info.moves(kA) ? "batch" : "n";
  std::string text = concat(kind, " ", info.extent, " (strides ", join(info.strides, ","), ")");
  if (schedule.block_count(axis) > 1) text += concat(" in blocks of ", schedule.block[axis]);
  if (schedule.is_lane_axis(axis)) text += " in lanes";
  return text;
}

std::string describe_tensor(const Schedule& schedule, Operand operand, Transfer transfer) {
  static constexpr std::array kTransfers = {
      "", "", ", prefetched by block", ", prefetched by slab", ", sequential", ", streamed"};
  const bool is_held = operand == schedule.held && schedule.op.input_count == 2;
  return concat("ABC"[operand],
                !schedule.buffered[operand] ? " in place"
                : operand == kC             ? " staged"
                                            : " packed",
                is_held ? ", held" : "", kTransfers[static_cast<size_t>(transfer)]);
}

std::string describe_loops(const BlockProgram& program) {
  std::string text =
      concat(program.outer.count, " outer > ", program.sums.count, " of k > ", program.swept.count, " swept");
  if (program.partials > 1) text += concat(", k split ", program.partials, " ways");
  if (program.sum_blocks_per_stage > 1) {
    text += concat(", summed ", program.sum_blocks_per_stage, " at a time");
  }
  return concat(text, ", on ", program.threads, program.threads == 1 ? " thread" : " threads");
}

}  // namespace

std::vector<std::string> describe(const Schedule& schedule, const BlockProgram& program,
                                  const Machine& machine, const std::vector<KernelListing>& listings) {
  const PerOperand<Transfer> transfers = plan_traffic(schedule, machine).transfers;
  std::vector<std::string> tensors;
  for (const Operand operand : kOperands) {
    if (operand == kC || operand < schedule.op.input_count) {
      tensors.push_back(describe_tensor(schedule, operand, transfers[operand]));
    }
  }
  if (schedule.swapped) tensors.emplace_back("A is the second operand");

  std::set<int> used;
  for (const BlockKernels& variant : program.variants) {
    for (const auto& pair : {variant.packs, variant.mains, variant.unstages}) {
      used.insert({pair[0].number, pair[1].number});
    }
  }
  used.erase(-1);

  std::vector<std::string> lines = {
      concat("axes: ",
             join(schedule.axis_order(), "; ", [&](int axis) { return describe_axis(schedule, axis); })),
      concat("tensors: ", join(tensors, "; ")),
      concat("blocks: ", describe_loops(program), "; modelled at ",
             static_cast<int64_t>(estimate(schedule, machine).cycles), " cycles")};
  for (const int number : used) {
    lines.push_back(concat(listings[number].name, ": ", listings[number].description));
  }
  return lines;
}

}  // namespace mlc
