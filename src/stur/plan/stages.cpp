#include "stur/plan/stages.h"

#include <algorithm>

#include "stur/sets/count.h"
#include "stur/structure/cases.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// In operations: writing an element and reading it again, a function such as exp, and starting a nest.
constexpr double kElementCost = 4;
constexpr double kFunctionCost = 10;
constexpr double kNestCost = 16;
/// A product is split only for a clear gain, since counts are estimates.
constexpr double kWorthwhileShare = 0.9;

double cost_of(const Nest& nest, ir::Type type) {
  double each = 1 + operations_in(nest.value(type));
  for (const Expr& factor : nest.factors) {
    ir::visit(factor, [&](const Expr& node) { each += node.op() >= ir::Op::Sqrt ? kFunctionCost : 0; });
  }
  return kNestCost + each * nest.points();
}

/// A symmetric result is best read with its indices in the order of the reader's axes: that is along its
/// rows, and where the reader shares the symmetry it meets only unique elements.
Term reading_in_order(const Model& model, const Node& reader, Term term) {
  const auto place = [&](const Expr& index) { return std::ranges::find(reader.axes, index.name()); };
  const auto in_order = [&](const Expr& load) {
    if (load.op() != ir::Op::Load) return load;
    const Node& node = model.node(load.name());
    Exprs indices = load.operands();
    for (const Group& group : node.groups) {
      if (node.is_input || !node.copies.empty() || group.sign != 1) continue;
      Exprs grouped;
      for (const size_t axis : group.axes) grouped.push_back(indices[axis]);
      std::ranges::stable_sort(grouped, {}, place);
      for (size_t member = 0; member < grouped.size(); ++member)
        indices[group.axes[member]] = grouped[member];
    }
    return load.with_operands(indices);
  };
  for (Expr& factor : term.factors) factor = ir::rewrite(factor, in_order);
  return term;
}

/// Terms that sum nothing and share a region become one, which takes one pass over the result.
Terms with_pointwise_merged(const Terms& terms, ir::Type type) {
  const auto is_pointwise = [](const Term& term) { return term.summed.empty() && term.guards.empty(); };
  Terms merged;
  for (const Term& term : terms) {
    const auto same = std::ranges::find_if(merged, [&](const Term& other) {
      constexpr double kLongestSum = 64;
      return is_pointwise(term) && is_pointwise(other) && operations_in(other.value(type)) < kLongestSum &&
             other.region == term.region;
    });
    if (same == merged.end()) {
      merged.push_back(term);
    } else {
      *same = {.region = term.region, .factors = {same->value(type) + term.value(type)}};
    }
  }
  return merged;
}

/// A nest as two: one sums some variables into a partial product, and the other reads that.
struct Factoring {
  Stage inner;
  Nest outer;
  double cost = 0;
};

/// Variables that come late in the accesses come late in the partial product.
void sort_by_layout(Names& variables, const Nest& nest) {
  Exprs accesses = loads_in(nest.factors);
  accesses.push_back(Expr::load(nest.array, ir::Type::Float64, nest.target));
  std::ranges::stable_sort(variables, std::greater(), [&](const std::string& variable) {
    double axes_after = 0;
    double uses = 0;
    for (const Expr& access : accesses) {
      for (size_t axis = 0; axis < access.operands().size(); ++axis) {
        if (!ir::mentions(access[axis], variable)) continue;
        axes_after += static_cast<double>(access.operands().size() - 1 - axis);
        ++uses;
      }
    }
    return axes_after / std::max(uses, 1.0);
  });
}

/// Sums `variable` first, along with the variables that occur in the same factors.
Factoring factor_out(const Model& model, const Nest& nest, const std::string& variable,
                     const std::string& name) {
  const auto factors_with = [&](const std::string& index) {
    Exprs factors = nest.factors;
    std::erase_if(factors, [&](const Expr& factor) { return !ir::mentions(factor, index); });
    return factors;
  };
  Term inner{.factors = factors_with(variable)};
  for (const std::string& other : nest.summed) {
    if (factors_with(other) == inner.factors) inner.summed.push_back(other);
  }
  Nest outer = nest;
  outer.summed = except(nest.summed, inner.summed);
  outer.region = nest.region.without(inner.summed);
  std::erase_if(outer.factors, [&](const Expr& factor) { return ir::mentions(factor, variable); });

  // The partial product also depends on the variables that bound its sum.
  Names axes = outer.variables();
  for (const std::string& unread : except(axes, names_in(inner.factors))) {
    const Names fewer = except(axes, {unread});
    if ((nest.region.only(joined(fewer, inner.summed)) & outer.region).is_within(nest.region)) axes = fewer;
  }
  sort_by_layout(axes, nest);
  inner.region = nest.region.only(joined(axes, inner.summed));
  outer.factors.push_back(Expr::load(name, model.type, as_variables(axes)));

  Stage stage{
      .array = name, .axes = axes, .written = inner.region.only(axes), .nests = nests_of(inner, name, axes)};
  for (const std::string& axis : axes) stage.shape.push_back(*inner.region.extent_for(axis));
  double cost = cost_of(outer, model.type) + kElementCost * count_points(stage.written, axes);
  for (const Nest& part : stage.nests) cost += cost_of(part, model.type);
  return {std::move(stage), std::move(outer), cost};
}

/// A partial product may not take much more memory than the tensors that it comes from.
bool is_affordable(const Model& model, const Stage& stage, const Terms& terms, const Node& node) {
  const auto elements = [&](const Exprs& shape) {
    double count = 1;
    for (const Expr& extent : shape) count *= static_cast<double>(model.universe.typical(extent));
    return count;
  };
  double largest = std::max(0x1p22, elements(node.shape));
  for (const Term& term : terms) {
    for (const Expr& load : loads_in(term.factors))
      largest = std::max(largest, elements(model.node(load.name()).shape));
  }
  return elements(stage.shape) <= 4 * largest;
}

std::string next_part_name(const Model& model, const Node& node, const Computation& computation) {
  std::string name = concat(node.name, ".part", computation.stages.size() + 1);
  while (std::ranges::count(model.nodes, name, &Node::name) > 0) name += '_';
  return name;
}

/// Greedily takes the split that leaves the least work, until none gains. Returns what remains of the nest.
Nest factor_greedily(const Model& model, const Node& node, const Terms& terms, Nest nest,
                     Computation& computation) {
  double cost = cost_of(nest, model.type);
  while (model.uses_structure && !node.is_pinned && nest.is_exact()) {
    std::optional<Factoring> best;
    for (const std::string& variable : nest.summed) {
      Factoring split = factor_out(model, nest, variable, next_part_name(model, node, computation));
      if (split.cost < (best ? best->cost : kWorthwhileShare * cost) &&
          is_affordable(model, split.inner, terms, node)) {
        best = std::move(split);
      }
    }
    if (!best) break;
    nest = std::move(best->outer);
    cost = cost_of(nest, model.type);
    computation.cost += best->cost - cost;
    computation.stages.push_back(std::move(best->inner));
  }
  computation.cost += cost;
  return nest;
}

}  // namespace

Computation plan_computation(const Model& model, const Node& node, const Terms& terms) {
  Computation computation{.cost = kElementCost * count_points(node.nonzero, node.axes)};
  Stage own{.array = node.name, .axes = node.axes, .shape = node.shape, .written = node.unique};
  Terms ordered;
  for (const Term& term : terms) ordered.push_back(reading_in_order(model, node, term));
  for (Term& term : with_pointwise_merged(ordered, model.type)) {
    term.region = term.region & node.unique;
    for (const Term& part : resolve_reads(model, term)) {
      for (Nest& nest : nests_of(part, node.name, node.axes)) {
        own.nests.push_back(factor_greedily(model, node, terms, std::move(nest), computation));
      }
    }
  }
  computation.stages.push_back(std::move(own));
  return computation;
}

double count_operations(const Computation& computation, ir::Type type) {
  double operations = 0;
  for (const Stage& stage : computation.stages) {
    Region written = stage.written.universe().none();
    for (const Nest& nest : stage.nests) {
      const bool adds = !nest.summed.empty() || !(written & nest.covered).is_empty();
      operations += (operations_in(nest.value(type)) + (adds ? 1 : 0)) *
                    count_points(nest.region, nest.variables(), nest.guards, kCloseCount);
      written = written | nest.covered;
    }
  }
  return operations;
}

}  // namespace mlc::stur
