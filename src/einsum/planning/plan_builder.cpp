#include "einsum/planning/plan_builder.h"

#include <algorithm>
#include <map>

#include "einsum/layout/labels.h"
#include "einsum/planning/node_operation.h"
#include "einsum/planning/workspace.h"
#include "support/arithmetic.h"

namespace mlc {

class PlanBuilder {
 public:
  PlanBuilder(const Tree& tree, const std::vector<Region>& regions, const CompileOptions& options,
              const Machine& machine)
      : tree_(tree),
        regions_(regions),
        options_(options),
        machine_(machine),
        workspace_(lay_out_workspace(tree, regions, options.dtype, machine.threads)),
        plan_(tree, machine.target) {}

  Plan build() {
    int64_t scratch_bytes = 0;
    for (size_t number = 0; number < regions_.size(); ++number) {
      if (result_bytes(tree_, regions_[number].top(), options_.dtype) == 0) continue;
      const Plan::Stage& stage = plan_.stages_.emplace_back(build_stage(number));
      scratch_bytes = std::max(scratch_bytes, stage.threads * stage.scratch_bytes_per_thread);
    }
    plan_.scratch_offset_ = workspace_.bytes;
    plan_.workspace_bytes_ = checked_add(workspace_.bytes, scratch_bytes);
    plan_.kernels_.seal();
    find_shortcut();
    return std::move(plan_);
  }

 private:
  int64_t count_of(Slice slice) const { return ceil_div(tree_.extent(slice.label), slice.size); }

  void find_shortcut() {
    const auto is_input = [](const Tree::Node& node) { return node.is_leaf(); };
    if (plan_.steps_.size() != 1 || !std::all_of(tree_.nodes.begin(), tree_.nodes.end() - 1, is_input)) {
      return;
    }
    const auto sole = plan_.operations_.front().sole_kernel();
    if (!sole) return;
    const auto input = [&](Operand operand) {
      return static_cast<size_t>(plan_.steps_.front().tensors[operand].offset);
    };
    const auto [kernel, swapped] = *sole;
    plan_.shortcut_ = {plan_.kernels_.function(kernel), input(swapped ? kB : kA), input(swapped ? kA : kB)};
  }

  Plan::Stage build_stage(size_t number) {
    const Region& region = regions_[number];
    Plan::Stage stage{.slices = region.slices,
                      .first_step = plan_.steps_.size(),
                      .slice_offset = workspace_.slice_offsets[number],
                      .slice_bytes = workspace_.slice_bytes[number]};
    // In the result's order, with the slices of summed labels innermost.
    const Labels& kept = tree_.nodes[region.top()].labels;
    std::ranges::stable_sort(
        stage.slices, {}, [&](Slice slice) { return std::ranges::find(kept, slice.label) - kept.begin(); });
    for (const Slice slice : stage.slices) {
      stage.slice_count *= count_of(slice);
      if (!contains(kept, slice.label)) stage.slices_per_sum *= count_of(slice);
    }
    const bool can_deal_evenly =
        stage.slice_count % machine_.threads == 0 || stage.slice_count >= int64_t{8} * machine_.threads;
    if (region.slice_per_thread && can_deal_evenly) stage.threads = machine_.threads;

    for (const int node : region.nodes) plan_.steps_.push_back(build_step(region, node, stage));
    stage.end_step = plan_.steps_.size();
    return stage;
  }

  Plan::Location location_of(const Region& region, int node) const {
    using Kind = Plan::Location::Kind;
    const Tree::Node& tensor = tree_.nodes[node];
    if (tensor.is_leaf()) return {Kind::Input, tensor.input};
    if (&tensor == &tree_.root()) return {Kind::Output};
    return {region.is_inside(node) ? Kind::Slice : Kind::Workspace, workspace_.offsets[node]};
  }

  Plan::Step build_step(const Region& region, int node, Plan::Stage& stage) {
    Plan::Step step{.node = node, .flops = flops_at(tree_, node, options_.dtype)};
    const NodeOperation full = operation_at(tree_, node, options_, region);
    for (int input = 0; input < full.op.input_count; ++input) {
      step.tensors[input] = location_of(region, tree_.nodes[node].operands[input]);
    }
    step.tensors[kC] = location_of(region, node);

    // The operation for each combination of edges, in the order of their bits.
    std::vector<Operation> by_edges = {full.op};
    for (const Slice slice : stage.slices) {
      BlockLoop& loop = step.slices.loops.emplace_back(BlockLoop{count_of(slice)});
      const auto axis =
          static_cast<size_t>(std::ranges::find(full.labels, slice.label) - full.labels.begin());
      if (axis == full.labels.size()) continue;
      for (const Operand operand : kOperands) {
        if (step.tensors[operand].kind == Plan::Location::Kind::Slice) continue;
        loop.byte_strides[operand] =
            slice.size * full.op.axes[axis].strides[operand] * element_bytes(options_.dtype);
      }
      if (const int64_t rest = tree_.extent(slice.label) % slice.size; rest != 0) {
        loop.edge_bit = static_cast<unsigned>(by_edges.size());
        for (unsigned edges = 0; edges < loop.edge_bit; ++edges) {
          by_edges.emplace_back(Operation(by_edges[edges])).axes[axis].extent = rest;
        }
      }
    }

    const bool adds_up_slices = node == region.top() && stage.slices_per_sum > 1;
    step.variants.resize(Plan::variant_number(static_cast<unsigned>(by_edges.size()), true, true));
    for (unsigned edges = 0; edges < by_edges.size(); ++edges) {
      for (const bool opens : {true, false}) {
        for (const bool closes : {true, false}) {
          Operation op = by_edges[edges];
          if (adds_up_slices && !opens) op.touches.first = Touch::None;
          if (adds_up_slices && !closes) op.touches.last = Touch::None;
          step.variants[Plan::variant_number(edges, opens, closes)] = add_operation(op, stage);
        }
      }
    }
    return step;
  }

  int add_operation(const Operation& op, Plan::Stage& stage) {
    Machine machine = machine_;
    machine.threads /= stage.threads;
    const auto [entry, is_new] = known_.try_emplace({op, machine.threads}, plan_.operations_.size());
    if (is_new) plan_.operations_.emplace_back(op, machine, plan_.kernels_);
    stage.scratch_bytes_per_thread =
        std::max(stage.scratch_bytes_per_thread, plan_.operations_[entry->second].scratch_bytes());
    return entry->second;
  }

  const Tree& tree_;
  const std::vector<Region>& regions_;
  const CompileOptions& options_;
  const Machine& machine_;
  WorkspaceLayout workspace_;
  Plan plan_;
  std::map<std::pair<Operation, int>, int> known_;
};

Plan build_plan(const Tree& tree, const std::vector<Region>& regions, const CompileOptions& options,
                const Machine& machine) {
  return PlanBuilder(tree, regions, options, machine).build();
}

}  // namespace mlc
