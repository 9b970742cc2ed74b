#include "op/compile.h"

#include "op/plan/partial_sums.h"
#include "op/plan/planner.h"
#include "op/text/reading.h"
#include "support/text.h"

namespace mlc {
namespace {

OperationPlan plan_with_partials(const Operation& operation, int64_t partials, const Machine& machine,
                                 const Directives& directives, const UserNames& names) {
  OperationPlan plan;
  const Operation& op = plan.main.op =
      fuse_axes(partials > 1 ? into_partial_sum(operation) : operation, &plan.members);
  const Wishes wishes = directives.empty() ? Wishes() : wishes_of(directives, op, plan.members, names);
  plan.main.schedule = choose_schedule(op, partials, machine, wishes);
  if (partials > 1) {
    const Operation gather = gather_partial_sums(operation, plan.main.schedule.partials);
    plan.gather = {gather, choose_schedule(gather, 1, machine)};
  }
  return plan;
}

Walk walk_of(const Pass& pass, const Machine& machine, exec::Builder& out) {
  return {Nest(Roles(pass.op, pass.schedule.lanes), pass.schedule), machine, out};
}

int64_t bytes_of_partial_sums(const Walk& main) {
  return main.loops.blocks().partials * main.loops.blocks().partial_bytes;
}

}  // namespace

OperationPlan plan_operation(Operation operation, const Machine& machine, const Directives& directives,
                             const UserNames& names) {
  const std::optional<int64_t> wished = wished_partials(directives);
  const int64_t partials = wished ? *wished : choose_partials(fuse_axes(operation), machine);
  Operation given = operation;
  keep_named_loops_apart(operation, directives, names);
  OperationPlan plan = plan_with_partials(operation, partials, machine, directives, names);
  const int64_t granted = plan.main.schedule.partials;
  if (wished && granted < partials) {
    throw Failure(Cause::IllegalSchedule,
                  concat(partials, " partial sums need as many blocks of the sum, but it has ", granted));
  }
  if (granted == 1 && partials > 1) plan = plan_with_partials(operation, 1, machine, directives, names);
  plan.given = std::move(given);
  return plan;
}

std::string schedule_of(const OperationPlan& plan, const UserNames& names) {
  return to_string(directives_of(plan.main.op, plan.main.schedule, fused_names(plan.members, names)));
}

int64_t LoweredOperation::scratch_bytes() const {
  if (!gather) return main.scratch_bytes();
  return checked_add(bytes_of_partial_sums(main), std::max(main.scratch_bytes(), gather->scratch_bytes()));
}

void LoweredOperation::write(exec::Builder& out, const PerOperand<exec::Number>& tensors,
                             exec::Number scratch) const {
  if (!gather) return main.write(out, tensors, scratch);
  const exec::Number buffers = scratch + bytes_of_partial_sums(main);
  main.write(out, {tensors[kA], tensors[kB], scratch}, buffers);
  gather->write(out, {scratch, 0, tensors[kC]}, buffers);
}

LoweredOperation lower(OperationPlan plan, const Machine& machine, exec::Builder& out) {
  Walk main = walk_of(plan.main, machine, out);
  std::optional<Walk> gather =
      plan.gather ? std::optional(walk_of(*plan.gather, machine, out)) : std::nullopt;
  return {std::move(plan), std::move(main), std::move(gather)};
}

}  // namespace mlc
