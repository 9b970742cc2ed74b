#include "stur/lower/lower.h"

#include <algorithm>

#include "loops/ir/simplify.h"
#include "stur/lower/dense_blocks.h"
#include "stur/lower/estimate.h"
#include "stur/lower/mirrored_pairs.h"
#include "stur/lower/panels.h"
#include "stur/lower/plain.h"
#include "stur/structure/symmetry.h"

namespace mlc::stur {
namespace {

/// Lowers the nests that write one tensor.
class TensorWriter {
 public:
  TensorWriter(Lowering& lowering, const Node& node, bool is_scheduled)
      : lowering_(lowering),
        node_(node),
        is_scheduled_(is_scheduled),
        is_free_(lowering.options.backend == Backend::Jit && !is_scheduled && node.loop_order.empty() &&
                 lowering.model.structure != Structure::None) {}

  ir::Body compute(std::vector<Nest> nests) {
    for (Nest& nest : nests) nest = lowering_.in_storage(std::move(nest));
    const bool takes_apart = is_free_ && node_.update == ir::Update::Add;
    ir::Body body = takes_apart ? take_mirrored_pairs(lowering_, nests) : ir::Body();
    // The first nest that meets an element overwrites it, if it can.
    const bool may_overwrite = body.empty() && nests.size() <= kMostTermsInUnion;
    Region met = lowering_.model.universe.none();
    Region overwritten = met;
    for (const Nest& whole : nests) {
      for (Nest& nest : takes_apart ? cut_out_boxes(lowering_, whole, node_.axes) : std::vector{whole}) {
        if (takes_apart && nest.is_exact()) nest = skewed_if_faster(nest);
        const Names order = order_of(nest);
        // A schedule may put the loops in any order.
        nest.overwrites = may_overwrite &&
                          can_overwrite(nest, is_scheduled_ ? joined(nest.summed, order) : order) &&
                          (nest.covered & met).is_empty();
        if (nest.overwrites) overwritten = overwritten | nest.covered;
        if (may_overwrite) met = met | nest.covered;
        body = std::move(body) + lower_nest(nest, order);
      }
    }
    return fill(node_.unique - overwritten, node_.update) +
           ir::Body{ir::Block{node_.name, {}, std::move(body)}};
  }

  /// Sets these elements to what no terms give.
  ir::Body fill(const Region& region, ir::Update update) {
    const double value = ir::identity_of(update, lowering_.options.type).real();
    return block_of(".zeros", assign({.region = region, .coefficient = value}));
  }

  ir::Body reconstruct() {
    ir::Body body;
    for (const Copy& copy : node_.copies.empty() ? copies_for_groups(node_)
                                                 : std::vector(node_.copies.rbegin(), node_.copies.rend())) {
      body = std::move(body) +
             assign({.region = copy.region,
                     .coefficient = copy.coefficient,
                     .factors = {Expr::load(node_.name, lowering_.options.type, copy.source)}});
    }
    return block_of(".copies", std::move(body));
  }

 private:
  /// The JIT's schedule chooses its own innermost loop, and a GPU has its threads on the target's last axis.
  Names order_of(const Nest& nest) const {
    const Names fixed = common(node_.loop_order, nest.variables());
    if (is_scheduled_ || lowering_.options.backend == Backend::Cuda) return joined(fixed, nest.variables());
    Names order = order_loops(lowering_, nest, fixed);
    if (!is_free_ || order.empty() || !nest.guards.empty()) return order;
    // A loop cannot change places later if a guard becomes its bounds, or if it skips values and is scanned
    // in steps.
    const Region shifted = nest.region.substitute({{order.back(), Expr::variable(order.back()) + 1}});
    return (nest.region & shifted).is_empty() ? order : joined(common(order, nest.spatial), order);
  }

  /// A wide band that is packed by columns would no longer be read along them.
  Nest skewed_if_faster(const Nest& nest) const {
    // The costs overlook that skewing lets the sums stay in registers.
    constexpr double kGainOfRegisters = 4;
    Nest other = skewed(nest);
    if (other.factors == nest.factors) return nest;
    if (least_cost_in_loops(lowering_, other) > kGainOfRegisters * least_cost_in_loops(lowering_, nest))
      return nest;
    return other;
  }

  ir::Body lower_nest(const Nest& nest, const Names& order) {
    if (lowering_.options.backend == Backend::Cuda && !is_scheduled_)
      return lower_for_gpu(lowering_, nest, order, node_.loop_order.empty());
    std::optional<PanelShape> panels;
    if (is_free_ && nest.is_exact() && nest.update == ir::Update::Add && !suits_engine(nest))
      panels = shape_panels(lowering_, nest);
    if (lowering_.options.backend == Backend::Jit) lowering_.cycles += cycles_of(lowering_, nest, panels);
    return panels ? lower_in_panels(lowering_, nest, *panels) : lower_plainly(lowering_, nest, order);
  }

  ir::Body assign(const Term& term) {
    const Node unordered{.name = node_.name};
    TensorWriter writer(lowering_, unordered, false);
    ir::Body body;
    for (Nest& nest : nests_of(term, node_.name, node_.axes)) {
      nest = lowering_.in_storage(std::move(nest));
      nest.overwrites = true;
      body = std::move(body) + writer.lower_nest(nest, writer.order_of(nest));
    }
    return body;
  }

  ir::Body block_of(const std::string& suffix, ir::Body body) {
    if (body.empty()) return body;
    return {ir::Block{lowering_.model.fresh_tensor_name(node_.name + suffix), {}, std::move(body)}};
  }

  Lowering& lowering_;
  const Node& node_;
  bool is_scheduled_;
  /// Whether its nests may be tiled and taken apart.
  bool is_free_;
};

std::vector<ir::Array> arrays_of(const Model& model, const Plan& plan) {
  std::vector<ir::Array> arrays;
  for (const Node& node : model.nodes) {
    if (has(plan.inputs, node.name))
      arrays.push_back({node.name, model.type, model.extents_of(node), ir::Array::Role::Input});
    if (has(plan.outputs, node.name))
      arrays.push_back({node.name, model.type, model.extents_of(node), ir::Array::Role::Output});
  }
  for (const Plan::Kept& kept : plan.kept) {
    if (!has(plan.outputs, kept.node->name))
      arrays.push_back({kept.node->name, model.type, model.extents_of(*kept.node)});
  }
  return arrays;
}

}  // namespace

Lowered lower(Model& model, const Plan& plan, const Names& scheduled) {
  Lowering lowering{model};
  const bool writes_zeros = model.options.backend != Backend::Jit && !model.options.only_computation;
  ir::Body body;
  for (const auto& [node, nests, is_completed] : plan.kept) {
    TensorWriter writer(lowering, *node, has(scheduled, node->name));
    if (writes_zeros && has(plan.outputs, node->name))
      body = std::move(body) + writer.fill(node->stored - node->nonzero, ir::Update::Add);
    body = std::move(body) + writer.compute(nests);
    if (is_completed) body = std::move(body) + writer.reconstruct();
  }
  return {ir::simplify(ir::Program{model.universe.symbols(), arrays_of(model, plan), std::move(body)}),
          lowering.cycles};
}

}  // namespace mlc::stur
