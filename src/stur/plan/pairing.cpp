// The einsum's search knows dense tensors only. It is shown a term's factors, and a tensor of ones for each
// equation that ties variables together. Each step of its order is then judged by the points that the
// structure leaves: one that saves nothing is put off, and its factors join the next.

#include "stur/plan/pairing.h"

#include <algorithm>

#include "einsum/search/search.h"
#include "loops/affine/access.h"
#include "stur/sets/count.h"
#include "stur/structure/cases.h"
#include "stur/structure/inlining.h"
#include "support/text.h"

namespace mlc::stur {
namespace {

/// In operations: writing an element and reading it again, a function such as exp, and starting a nest.
constexpr double kElementCost = 4;
constexpr double kFunctionCost = 10;
constexpr double kNestCost = 16;
/// A product is split only for a clear gain, since counts are estimates.
constexpr double kWorthwhileShare = 0.9;
/// A part that sums nothing serves only to leave the engine a product of two. It must be this much smaller.
constexpr double kFewestUsesOfPart = 16;
/// Against a sum of this many terms, storing its result costs next to nothing.
constexpr double kLongSum = 64;

/// A guard such as `p = i * (i + 1) / 2 + j` leaves `p` one value.
double points_of(const Term& term, const Region& support, const Names& axes) {
  Names variables = joined(axes, term.summed);
  for (const Expr& guard : term.guards) {
    if (guard.op() != ir::Op::Equal) continue;
    std::erase(variables, guard[guard[0].op() == ir::Op::Variable ? 0 : 1].name());
  }
  return count_points(support, variables);
}

double cost_of(const Term& term, double points, ir::Type type) {
  double each = 1 + operations_in(term.value(type));
  for (const Expr& factor : term.factors) {
    ir::visit(factor, [&](const Expr& node) { each += node.op() >= ir::Op::Sqrt ? kFunctionCost : 0; });
  }
  return kNestCost + each * points;
}

/// Variables that come late in the accesses come late in the partial product.
void sort_by_layout(Names& variables, const Exprs& accesses) {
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

/// A factor that occurs twice goes only as often as it is listed.
Exprs without(Exprs all, const Exprs& some) {
  for (const Expr& each : some) all.erase(std::ranges::find(all, each));
  return all;
}

class Pairer {
 public:
  Pairer(const Model& model, const Node& node, const Terms& terms) : model_(model), node_(node) {
    largest_ = std::max(largest_, model.elements_in(model.extents_of(node)));
    for (const std::string& name : tensors_read_by(terms))
      largest_ = std::max(largest_, model.elements_in(model.extents_of(model.node(name))));
    rule.cost = kElementCost * count_points(node.nonzero, node.axes);
    for (const Term& term : terms) {
      term_ = term;
      support_ = support_of(model, term) & node.unique;
      points_ = points_of(term, support_, node.axes);
      if (!node.is_pinned && !term.summed.empty() && points_ > 0) take_steps();
      rule.cost += cost_of(term_, points_, model.type);
      rule.terms.push_back(term_);
    }
  }

  PairedRule rule;

 private:
  /// A tensor to the search: some of the term's factors, and of its ties.
  struct Operand {
    Exprs factors;
    Exprs ties;

    Names names() const { return names_in(ir::joined(factors, ties)); }
  };

  void take_steps() {
    ties_ = term_.region.is_box() ? Exprs() : conjuncts_of(term_.region.condition(node_.stored));
    std::erase_if(ties_, [](const Expr& condition) { return condition.op() != ir::Op::Equal; });
    ties_ = ir::joined(ties_, as_variables(except(term_.summed, Operand{term_.factors, ties_}.names())));

    std::vector<Operand> operands;
    for (const Expr& factor : term_.factors) operands.push_back({.factors = {factor}});
    for (const Expr& tie : ties_) operands.push_back({.ties = {tie}});
    for (Operand& operand : operands) take_step(operand);
    for (const auto& [left, right] : automatic_order(network_of(operands)).value_or(PairOrder())) {
      operands.push_back({ir::joined(operands[left].factors, operands[right].factors),
                          ir::joined(operands[left].ties, operands[right].ties)});
      take_step(operands.back());
    }
    // What is left: sums whose bounds bring in a further axis, and those that the order put after a part that
    // sums nothing, which needs a box.
    for (const std::string& variable : Names(term_.summed.rbegin(), term_.summed.rend())) {
      Operand operand{term_.factors, ties_};
      std::erase_if(operand.factors, [&](const Expr& factor) { return !ir::mentions(factor, variable); });
      // The JIT's panels multiply further factors as they pack them, at little cost.
      const bool has_panels = term_.factors.size() > 2 && model_.options.backend == Backend::Jit;
      try_part(operand.factors, own_sums_of(operand), has_panels ? kLongSum : 1);
    }
  }

  Network network_of(const std::vector<Operand>& operands) const {
    Network network{.operands = std::vector<Legs>(operands.size()), .rates = model_.rates()};
    for (const std::string& variable : joined(node_.axes, term_.summed)) {
      int holders = has(joined(node_.axes, names_in(term_.guards)), variable) ? 1 : 0;
      for (size_t operand = 0; operand < operands.size(); ++operand) {
        if (!has(operands[operand].names(), variable)) continue;
        network.operands[operand].push_back({static_cast<int>(network.labels.size()), 1});
        ++holders;
      }
      // The search expects no sums within one operand, and those that are left here did not pay.
      network.labels.push_back(
          {static_cast<double>(support_.interval_of(variable).size()), std::max(holders, 2)});
    }
    return network;
  }

  Names own_sums_of(const Operand& operand) const {
    const Operand rest{without(term_.factors, operand.factors), without(ties_, operand.ties)};
    return except(common(term_.summed, operand.names()), joined(rest.names(), names_in(term_.guards)));
  }

  /// A sum waits if its bounds would bring a further axis into the part: `j` in `A(j, k) * (j <= i)`.
  void take_step(Operand& operand) {
    Names summed = own_sums_of(operand);
    const Region& region = term_.region;
    std::erase_if(summed, [&](const std::string& variable) {
      return !(region.only(operand.names()) & region.without({variable})).is_within(region);
    });
    try_part(operand.factors, summed);
  }

  /// If it pays, makes these factors a part, and puts its element in their place, here and in the term.
  /// A part that has all of the term's points must sum at least so many terms.
  void try_part(Exprs& factors, const Names& summed, double fewest_terms = 1) {
    Term inner{.summed = summed, .factors = factors};
    if (summed.empty() && (operations_in(inner.value(model_.type)) == 0 || !support_.is_box())) return;
    Term outer = term_;
    outer.factors = without(term_.factors, factors);
    outer.summed = except(outer.summed, inner.summed);
    outer.region = term_.region.without(inner.summed);

    Node part{
        .name = next_name(), .axes = axes_for(inner, outer), .position = node_.position, .owner = node_.name};
    const Region needed = support_.only(part.axes).hull();
    inner.region = term_.region.only(joined(part.axes, inner.summed)) & needed;
    for (const std::string& axis : part.axes) part.shape.push_back(*inner.region.extent_for(axis));
    const Expr element = Expr::load(part.name, model_.type, as_variables(part.axes));
    outer.factors.push_back(element);

    const double inner_points = points_of(inner, support_, part.axes);
    const double outer_points = points_of(outer, support_, node_.axes);
    const double cost =
        cost_of(inner, inner_points, model_.type) + kElementCost * count_points(needed, part.axes);
    if (cost + cost_of(outer, outer_points, model_.type) >
            kWorthwhileShare * cost_of(term_, points_, model_.type) ||
        (inner.summed.empty() && kFewestUsesOfPart * inner_points > points_) ||
        (inner_points >= points_ && points_ < fewest_terms * outer_points) ||
        model_.elements_in(part.shape) > 4 * largest_) {
      return;
    }
    rule.cost += cost;
    support_ = support_.without(inner.summed);
    part.terms = {std::move(inner)};
    rule.parts.push_back(std::move(part));
    term_ = std::move(outer);
    points_ = outer_points;
    factors = {element};
  }

  /// A part also depends on the variables that bound its sum.
  Names axes_for(const Term& inner, const Term& outer) const {
    Names axes = joined(node_.axes, outer.summed);
    for (const std::string& unread : except(axes, names_in(inner.factors))) {
      const Names fewer = except(axes, {unread});
      if ((term_.region.only(joined(fewer, inner.summed)) & outer.region).is_within(term_.region))
        axes = fewer;
    }
    Exprs accesses = loads_in(term_.factors);
    accesses.push_back(Expr::load(node_.name, model_.type, as_variables(node_.axes)));
    sort_by_layout(axes, accesses);
    return axes;
  }

  std::string next_name() const {
    std::string name = concat(node_.name, ".part", rule.parts.size() + 1);
    while (model_.index_.contains(name)) name += '_';
    return name;
  }

  const Model& model_;
  const Node& node_;
  /// A part may not take much more memory than the tensors that it comes from.
  double largest_ = 0x1p22;
  /// What is left of the term at hand, and the points at which it adds something to a unique element.
  Term term_;
  Region support_;
  double points_ = 0;
  /// The equations of its region, and the summed variables that occur nowhere else.
  Exprs ties_;
};

}  // namespace

PairedRule pair_up(const Model& model, const Node& node, const Terms& terms) {
  return Pairer(model, node, terms).rule;
}

}  // namespace mlc::stur
