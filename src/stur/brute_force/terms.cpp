#include "stur/brute_force/terms.h"

#include <algorithm>
#include <utility>

#include "stur/brute_force/function.h"
#include "stur/sets/algebra.h"

namespace mlc::stur::brute_force {
namespace {

/// Keeps a long chain of rules from overflowing the stack.
class Nesting {
 public:
  explicit Nesting(Context& context) : context_(context) {
    constexpr int kMostNested = 2000;
    if (context.sums_in_progress >= kMostNested) throw Work::LimitReached();
    ++context.sums_in_progress;
  }
  ~Nesting() { --context_.sums_in_progress; }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;

 private:
  Context& context_;
};

}  // namespace

Sum::Sum(Context& context, const std::vector<Product>& products, const Scope& outer) : context_(&context) {
  for (const Product& product : products) products_.emplace_back(context, product, outer);
}

std::vector<Value> Sum::values_in(Box box) {
  context_->work.charge(2 * kStepsOfElement * volume_of(box));
  std::vector<Total> totals(static_cast<size_t>(volume_of(box)));
  const Nesting nesting(*context_);
  for (Terms& terms : products_) terms.add_to(totals, box);
  std::vector<Value> values(totals.size());
  std::ranges::transform(totals, values.begin(), &Total::value);
  return values;
}

bool Sum::shrink(std::span<Interval> box) {
  const Nesting nesting(*context_);
  Hull hull(box.size());
  for (Terms& terms : products_) terms.extend_by_live_part(hull, box);
  return hull.copy_to(box);
}

bool Sum::may_lack_numbers() const { return std::ranges::any_of(products_, &Terms::may_lack_numbers); }

double Sum::slack() const {
  double most = 0;
  for (const Terms& terms : products_) most = std::max(most, terms.slack());
  return most;
}

bool Operand::may_lack_numbers() const {
  if (tensor != nullptr) return is_inverted || tensor->may_lack_numbers();
  if (function) return is_inverted || function->may_lack_numbers();
  return is_inverted && constant.state != Value::State::Known;
}

std::vector<Interval> Operand::part_for(Box box) const {
  std::vector<Interval> part;
  for (const Index& index : indices) part.push_back(index.over(box));
  for (size_t axis = 0; tensor != nullptr && axis < part.size(); ++axis)
    part[axis] = part[axis] & Interval{0, tensor->shape()[axis] - 1};
  return part;
}

Terms::Terms(Context& context, const Product& product, const Scope& outer)
    : context_(&context),
      search_(prepare(product, outer)),
      may_lack_numbers_(std::ranges::any_of(operands_, &Operand::may_lack_numbers)),
      slack_(estimate_slack(outer.bounds)) {}

/// A register may round 512 times the same way, and a long sum more often. The operands' slack adds to that.
double Terms::estimate_slack(Box outer) {
  constexpr double kMostTerms = 1e9;
  Work work{.limit = HUGE_VAL};
  const double terms = search_.enclose(outer, work) ? volume_of(search_.box().subspan(outer.size())) : 0;
  double slack = 4 + std::sqrt(std::min(terms, kMostTerms)) / 16;
  for (const Operand& operand : operands_) {
    if (operand.tensor != nullptr) slack += operand.tensor->slack();
    if (operand.function) slack += operand.function->slack();
  }
  return slack;
}

Search Terms::prepare(Product product, Scope scope) {
  const ir::Sizes& sizes = context_->run.sizes;
  scope.add(product.summed);
  const auto is_call = [](const Factor& factor) { return std::holds_alternative<Call>(factor.value); };
  const ir::Substitution definitions = std::ranges::any_of(product.factors, is_call)
                                           ? ir::Substitution()
                                           : take_definitions(product, scope, sizes);
  for (size_t variable = 0; variable < scope.names.size(); ++variable) {
    if (definitions.contains(scope.names[variable])) scope.bounds[variable] = {0, 0};
  }
  for (const Factor& factor : product.factors) {
    Operand operand{.is_inverted = factor.is_inverted};
    if (const auto* access = std::get_if<Access>(&factor.value)) {
      bind_access(*access, definitions, product, scope, operand);
    } else if (const auto* call = std::get_if<Call>(&factor.value)) {
      const Names used = names_used_by(*call);
      for (size_t variable = 0; variable < scope.names.size(); ++variable) {
        Index& index = operand.indices.emplace_back();
        if (has(used, scope.names[variable])) index.multiples = {{variable, 1}};
      }
      operand.function = std::make_shared<Function>(*context_, *call, scope, factor.position);
    } else {
      operand.constant = constant_value(*context_, factor);
    }
    operands_.push_back(std::move(operand));
  }
  if (operands_.empty()) operands_.push_back({.constant = Value::exactly(1)});
  return {context_->program, product, sizes, std::move(scope), Search::Pieces::Square};
}

void Terms::bind_access(const Access& access, const ir::Substitution& definitions, Product& product,
                        Scope& scope, Operand& operand) {
  operand.tensor = context_->tensors.at(access.tensor).get();
  for (size_t axis = 0; axis < access.indices.size(); ++axis) {
    const int64_t extent = operand.tensor->shape()[axis];
    const ir::Expr integer = substitute(ir::Expr::variable(access.indices[axis]), definitions);
    const Index& index = operand.indices.emplace_back(*Index::of(integer, scope, context_->run.sizes));
    if (index.is_one_variable()) {
      Interval& bounds = scope.bounds[index.multiples.front().variable];
      bounds = bounds & Interval{0, extent - 1};
    } else {
      product.comparisons.push_back({less(integer, extent), product.position});
    }
  }
}

/// Whether going term by term is the quicker way.
bool Terms::is_small(Box box) const {
  constexpr double kFewProducts = 4096;
  return volume_of(box) * static_cast<double>(operands_.size()) <= kFewProducts;
}

void Terms::add_to(std::span<Total> totals, Box given) {
  for (search_.start_in(given); search_.next(context_->work);) {
    const Box box = search_.box();
    if (is_small(box)) {
      add_term_by_term(box, {totals, given});
    } else {
      add_large_box({box.begin(), box.end()}, {totals, given});
    }
  }
}

void Terms::extend_by_live_part(Hull& hull, Box given) {
  if (!search_.enclose(given, context_->work)) return;
  std::vector<Interval> box(search_.box().begin(), search_.box().end());
  if (shrink(box) && search_.enclose(box, context_->work)) hull.extend(search_.box());
}

bool Terms::shrink(std::span<Interval> box) {
  constexpr double kStepsToShrink = 20;
  // Such a factor spoils even the terms in which another is a structural zero.
  if (may_lack_numbers_) return true;
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (const Operand& operand : operands_) {
      if (operand.tensor == nullptr) continue;
      context_->work.charge(kStepsToShrink);
      std::vector<Interval> part = operand.part_for(box);
      if (std::ranges::any_of(part, &Interval::is_empty) || !operand.tensor->shrink(part)) return false;
      for (size_t axis = 0; axis < part.size(); ++axis) {
        if (!operand.indices[axis].is_one_variable()) continue;
        Interval& range = box[operand.indices[axis].multiples.front().variable];
        // Small gains are not worth another round.
        has_shrunk = has_shrunk || part[axis].size() < range.size() / 2;
        range = range & part[axis];
        if (range.is_empty()) return false;
      }
    }
  }
  return true;
}

void Terms::add_large_box(std::vector<Interval> box, const Target& target) {
  if (!shrink(box)) return;
  if (is_small(box)) {
    return add_term_by_term(box, target);
  }
  if (const std::optional<size_t> variable = variable_to_halve(box)) {
    for (std::vector<Interval>& half : halves_of(box, *variable)) add_large_box(std::move(half), target);
    return;
  }
  std::vector<Table> tables;
  for (Operand& operand : operands_) tables.push_back(table_of(operand, box));
  if (!add_product_of_tables(*context_, tables, box, target.totals, target.box))
    add_term_by_term(box, target);
}

/// A table has to fit in memory. One whose elements are hardly used twice is made smaller still, which costs
/// nothing and lets the boxes follow a band.
std::optional<size_t> Terms::variable_to_halve(Box box) const {
  constexpr double kLargestTable = 1 << 22;
  constexpr double kLargestTableUsedOnce = 1 << 16;
  const double most = std::clamp(volume_of(box) / 4, kLargestTableUsedOnce, kLargestTable);
  for (const Operand& operand : operands_) {
    if (volume_of(operand.part_for(box)) <= most) continue;
    std::optional<size_t> widest;
    for (const Index& index : operand.indices) {
      for (const auto& [variable, factor] : index.multiples) {
        if (box[variable].size() > (widest ? box[*widest].size() : 1)) widest = variable;
      }
    }
    return widest;
  }
  return std::nullopt;
}

void Terms::add_term_by_term(Box box, const Target& target) {
  context_->work.charge(volume_of(box) * static_cast<double>(1 + operands_.size()));
  for_each_point(box, point_, [&] {
    Value term = Value::exactly(1);
    for (Operand& operand : operands_) term = term * value_at_point(operand);
    target.totals[offset_in(target.box, point_)].add(term);
  });
}

Value Terms::value_at_point(Operand& operand) {
  Value value = operand.constant;
  if (operand.function) value = operand.function->values_in(box_at(point_)).front();
  if (operand.tensor != nullptr) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < operand.indices.size(); ++axis)
      offset += operand.indices[axis].at(point_) * operand.tensor->strides()[axis];
    value = operand.tensor->at(offset);
  }
  return operand.is_inverted ? inverse_of(value, context_->tolerance) : value;
}

Table Terms::table_of(Operand& operand, Box box) {
  Table table = {operand.part_for(box), operand.indices, {operand.constant}};
  if (operand.tensor != nullptr) table.values = operand.tensor->values_in(table.part);
  if (operand.function) table.values = operand.function->values_in(table.part);
  if (!operand.is_inverted) return table;
  for (Value& value : table.values) value = inverse_of(value, context_->tolerance);
  return table;
}

}  // namespace mlc::stur::brute_force
