#include "stur/lower/lower.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "stur/lower/dense_blocks.h"
#include "stur/lower/panels.h"
#include "stur/lower/partial_sums.h"
#include "stur/lower/plain.h"
#include "stur/lower/strips.h"
#include "stur/structure/symmetry.h"

namespace mlc::stur {
namespace {

/// Whether a nest may be tiled and taken apart.
bool has_free_hand(const Lowering& lowering, const Names& fixed) {
  return lowering.options.backend == Backend::Jit && fixed.empty() && lowering.model.uses_structure;
}

/// The ways to lower a nest for the JIT, from the most demanding to the least.
ir::Body lower_for_speed(Lowering& lowering, const Nest& written) {
  if (written.summed.empty()) return lower_pointwise(lowering, written);
  if (auto body = lower_to_engine(lowering, written)) return *body;
  const Nest nest = skewed(written);
  if (const auto shape = shape_panels(lowering, nest)) return lower_in_panels(lowering, nest, *shape);
  if (auto body = lower_in_strips(lowering, nest)) return *body;
  const Names order = order_loops(lowering, nest, {});
  if (auto body = lower_with_partial_sums(lowering, nest, order)) return *body;
  return lower_plainly(lowering, nest, order);
}

ir::Body lower_nest(Lowering& lowering, const Nest& nest, const Names& fixed = {}) {
  if (lowering.options.backend == Backend::Cuda) return lower_for_gpu(lowering, nest, fixed);
  if (has_free_hand(lowering, fixed) && nest.is_exact()) return lower_for_speed(lowering, nest);
  return lower_plainly(lowering, nest, order_loops(lowering, nest, fixed));
}

/// Sets the elements in the term's region.
ir::Body assign(Lowering& lowering, const std::string& array, const Names& axes, const Term& term) {
  ir::Body body;
  for (Nest& nest : nests_of(term, array, axes)) {
    nest.overwrites = true;
    body = std::move(body) + lower_nest(lowering, nest);
  }
  return body;
}

ir::Body block_of(const std::string& name, ir::Body body) {
  return body.empty() ? body : ir::Body{ir::Block{name, {}, std::move(body)}};
}

ir::Body zeros_block(Lowering& lowering, const std::string& array, const Names& axes, const Region& region) {
  const ir::Body zeros = assign(lowering, array, axes, {.region = region, .coefficient = 0});
  return zeros.empty() ? zeros : block_of(lowering.model.fresh_tensor_name(array + ".zeros"), zeros);
}

/// Lets the first nest that meets an element overwrite it, where it can. Returns what must be cleared
/// beforehand.
Region choose_overwrites(const Stage& stage, std::vector<Nest>& nests,
                         const std::function<bool(const Nest&)>& is_able) {
  if (nests.size() > kMostTermsInUnion) return stage.written;
  Region met = stage.written.universe().none();
  Region overwritten = met;
  for (Nest& nest : nests) {
    nest.overwrites = nest.is_exact() && is_able(nest) && (nest.covered & met).is_empty();
    if (nest.overwrites) overwritten = overwritten | nest.covered;
    met = met | nest.covered;
  }
  return stage.written - overwritten;
}

ir::Body lower_stage(Lowering& lowering, const Stage& stage, const Names& fixed) {
  const bool is_free = has_free_hand(lowering, fixed);
  std::vector<Nest> nests = stage.nests;
  const ir::Body pairs = is_free ? take_mirrored_pairs(lowering, nests) : ir::Body();
  std::vector<Nest> parts;
  for (const Nest& nest : nests) {
    for (Nest& part : is_free ? cut_out_boxes(lowering, nest, stage.axes) : std::vector{nest})
      parts.push_back(std::move(part));
  }
  const Region uncovered = choose_overwrites(stage, parts, [&](const Nest&) { return pairs.empty(); });
  ir::Body body = pairs;
  for (const Nest& nest : parts) body = std::move(body) + lower_nest(lowering, nest, fixed);
  return zeros_block(lowering, stage.array, stage.axes, uncovered) + block_of(stage.array, std::move(body));
}

/// A sum starts from an initial value only where any order of its loops allows that.
ir::Body lower_for_schedule(Lowering& lowering, const Stage& stage, const Names& fixed) {
  std::vector<Nest> nests = stage.nests;
  const Region uncovered = choose_overwrites(
      stage, nests, [](const Nest& nest) { return nest.region.is_independent(nest.summed); });
  ir::Body body;
  for (const Nest& nest : nests) body = std::move(body) + lower_as_written(lowering, nest, fixed);
  return zeros_block(lowering, stage.array, stage.axes, uncovered) +
         ir::Body{ir::Block{stage.array, {}, std::move(body)}};
}

ir::Body reconstruct(Lowering& lowering, const Node& node) {
  ir::Body body;
  for (const Copy& copy : node.copies.empty() ? copies_for_groups(node)
                                              : std::vector(node.copies.rbegin(), node.copies.rend())) {
    const Term term{.region = copy.region,
                    .coefficient = copy.coefficient,
                    .factors = {Expr::load(node.name, lowering.options.type, copy.source)}};
    body = std::move(body) + assign(lowering, node.name, node.axes, term);
  }
  return body.empty() ? body
                      : block_of(lowering.model.fresh_tensor_name(node.name + ".copies"), std::move(body));
}

std::vector<ir::Array> arrays_of(const Model& model, const Plan& plan) {
  std::vector<ir::Array> arrays;
  for (const Node& node : model.nodes) {
    if (has(plan.inputs, node.name))
      arrays.push_back({node.name, model.type, node.shape, ir::Array::Role::Input});
    if (has(plan.outputs, node.name))
      arrays.push_back({node.name, model.type, node.shape, ir::Array::Role::Output});
  }
  for (const Plan::Kept& kept : plan.kept) {
    for (const Stage& stage : kept.computation.stages) {
      if (!has(plan.outputs, stage.array)) arrays.push_back({stage.array, model.type, stage.shape});
    }
  }
  return arrays;
}

}  // namespace

ir::Program lower(Model& model, const Plan& plan, const Options& options, const Names& scheduled) {
  Lowering lowering{options, model, arrays_of(model, plan)};
  const bool writes_zeros = options.backend != Backend::Jit && !options.only_computation;
  ir::Body body;
  for (const auto& [node, computation, is_completed] : plan.kept) {
    if (writes_zeros && has(plan.outputs, node->name)) {
      body = std::move(body) +
             zeros_block(lowering, node->name, node->axes, model.box_of(*node) - node->nonzero);
    }
    for (const Stage& stage : computation.stages) {
      body = std::move(body) + (has(scheduled, stage.array) ? lower_for_schedule : lower_stage)(
                                   lowering, stage, node->loop_order);
    }
    if (is_completed) body = std::move(body) + reconstruct(lowering, *node);
  }
  return ir::simplify(ir::Program{model.universe.symbols(), std::move(lowering.arrays), std::move(body)});
}

}  // namespace mlc::stur
