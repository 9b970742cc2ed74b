// Evaluates a sum of products as it is written. For each product, a search cuts the range of its variables
// into boxes in which all comparisons hold. Each box sheds the sides on which a factor is a structural zero.
// A small box is then summed term by term; in a large one the product is a plain einsum of tables, which
// table_product.h takes a pair at a time.

#include <algorithm>
#include <utility>

#include "stur/brute_force/table_product.h"
#include "stur/sets/algebra.h"

namespace mlc::stur::brute_force {
namespace {

/// A factor, ready to be evaluated.
struct Operand {
  SourcePtr source;
  /// For a function, one for each variable in scope: the variable if the argument has it, and else 0.
  std::vector<Index> indices;
  bool is_inverted = false;

  /// What it reads while the variables are in `box`.
  std::vector<Interval> part_for(Box box) const {
    std::vector<Interval> part;
    for (const Index& index : indices) part.push_back(index.over(box));
    return part;
  }
};

Operand constant_operand(const Context& context, const Factor& factor) {
  const auto* symbol = std::get_if<SymbolValue>(&factor.value);
  const double number = symbol != nullptr ? static_cast<double>(context.run.sizes.at(symbol->symbol))
                                          : std::get<double>(factor.value);
  const Value value = number == 0 ? Value() : Value::exactly(number);
  return {make_lookup({}, {factor.is_inverted ? inverse_of(value, context.tolerance) : value})};
}

Operand function_operand(Context& context, const Factor& factor, const Scope& scope) {
  const Call& call = std::get<Call>(factor.value);
  Operand operand = {make_function(context, call, scope, factor.position), {}, factor.is_inverted};
  const Names used = names_used_by(call);
  for (size_t variable = 0; variable < scope.names.size(); ++variable) {
    Index& index = operand.indices.emplace_back();
    if (has(used, scope.names[variable])) index.multiples = {{variable, 1}};
  }
  return operand;
}

/// Keeps the indices within their axes, by the scope's bounds or by more comparisons.
Operand tensor_operand(const Context& context, const Factor& factor, const ir::Substitution& definitions,
                       Product& product, Scope& scope) {
  const auto& access = std::get<Access>(factor.value);
  Operand operand = {context.tensors.at(access.tensor), {}, factor.is_inverted};
  const Shape shape = shape_of(context.program.tensor(access.tensor), context.run.sizes);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Expr integer = substitute(Expr::variable(access.indices[axis]), definitions);
    Index& index = operand.indices.emplace_back(*Index::of(integer, scope, context.run.sizes));
    index.axis = {0, shape[axis] - 1};
    if (index.is_one_variable()) {
      Interval& bounds = scope.bounds[index.multiples.front().variable];
      bounds = bounds & index.axis;
    } else {
      product.comparisons.push_back({is_less(integer, shape[axis]), product.position});
    }
  }
  return operand;
}

/// The terms that one product sums.
class Terms {
 public:
  Terms(Context& context, const Product& product, const Scope& outer)
      : context_(&context), search_(prepare(product, outer)) {}

  /// `totals` has one for each point of `given`, a box of the outer variables.
  void add_to(std::span<Total> totals, Box given) {
    for (search_.start_in(given); search_.next(context_->work);) {
      const Box box = search_.box();
      if (is_small(box)) {
        add_term_by_term(box, totals, given);
      } else {
        add_large_box({box.begin(), box.end()}, totals, given);
      }
    }
  }

  void extend_by_live_part(Hull& hull, Box given) {
    if (!search_.enclose(given, context_->work)) return;
    std::vector<Interval> box(search_.box().begin(), search_.box().end());
    if (shrink(box) && search_.enclose(box, context_->work)) hull.extend(search_.box());
  }

  bool may_lack_numbers() const {
    return std::ranges::any_of(
        operands_, [](const Operand& each) { return each.is_inverted || each.source->may_lack_numbers; });
  }

  /// A register may round 512 times the same way, and a long sum more often. The operands' slack adds to
  /// that.
  double estimate_slack(Box outer) {
    constexpr double kMostTerms = 1e9;
    Work work{.limit = HUGE_VAL};
    const double terms = search_.enclose(outer, work) ? volume_of(search_.box().subspan(outer.size())) : 0;
    double slack = 4 + std::sqrt(std::min(terms, kMostTerms)) / 16;
    for (const Operand& operand : operands_) slack += operand.source->slack;
    return slack;
  }

 private:
  Search prepare(Product product, Scope scope) {
    const ir::Sizes& sizes = context_->run.sizes;
    scope.add(product.summed);
    const auto is_call = [](const Factor& factor) { return std::holds_alternative<Call>(factor.value); };
    const ir::Substitution definitions = std::ranges::any_of(product.factors, is_call)
                                             ? ir::Substitution()
                                             : take_definitions(product, scope, sizes);
    for (size_t variable = 0; variable < scope.names.size(); ++variable) {
      if (definitions.contains(scope.names[variable])) scope.bounds[variable] = {0, 0};
    }
    if (product.factors.empty()) product.factors.push_back({1.0});
    for (const Factor& factor : product.factors) {
      if (std::holds_alternative<Access>(factor.value)) {
        operands_.push_back(tensor_operand(*context_, factor, definitions, product, scope));
      } else {
        operands_.push_back(is_call(factor) ? function_operand(*context_, factor, scope)
                                            : constant_operand(*context_, factor));
      }
    }
    return {context_->program, product, sizes, std::move(scope), Search::Pieces::Square};
  }

  /// Whether going term by term is the quicker way.
  bool is_small(Box box) const {
    constexpr double kFewProducts = 4096;
    return volume_of(box) * static_cast<double>(operands_.size()) <= kFewProducts;
  }

  bool shrink(std::span<Interval> box) {
    constexpr double kStepsToShrink = 20;
    // Such a factor spoils even the terms in which another is a structural zero.
    if (may_lack_numbers()) return true;
    for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
      for (const Operand& operand : operands_) {
        context_->work.charge(kStepsToShrink);
        std::vector<Interval> part = operand.part_for(box);
        if (std::ranges::any_of(part, &Interval::is_empty) || !operand.source->shrink(part)) return false;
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

  void add_large_box(std::vector<Interval> box, std::span<Total> totals, Box given) {
    const double given_volume = volume_of(box);
    if (!shrink(box)) return;
    if (is_small(box)) return add_term_by_term(box, totals, given);
    const bool follows_band = volume_of(box) < 0.75 * given_volume;
    if (const std::optional<size_t> variable = variable_to_halve(box, follows_band)) {
      for (std::vector<Interval>& half : halves_of(box, *variable))
        add_large_box(std::move(half), totals, given);
      return;
    }
    std::vector<Table> tables;
    for (const Operand& operand : operands_) {
      Table& table = tables.emplace_back(Table{operand.part_for(box), operand.indices});
      table.values = operand.source->values_in(table.part);
      for (Value& value : table.values) value = as_factor(operand, value);
    }
    if (!add_product_of_tables(*context_, tables, box, totals, given)) add_term_by_term(box, totals, given);
  }

  /// A table has to fit in memory. One whose elements are hardly used twice is made smaller still, which
  /// costs nothing and lets the boxes find a band. Along one, most of a table is zeros.
  std::optional<size_t> variable_to_halve(Box box, bool follows_band) const {
    constexpr double kLargestTable = 1 << 22;
    const double largest_used_once = follows_band ? 1 << 13 : 1 << 16;
    const double most = std::clamp(volume_of(box) / 4, largest_used_once, kLargestTable);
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

  void add_term_by_term(Box box, std::span<Total> totals, Box given) {
    context_->work.charge(volume_of(box) * static_cast<double>(1 + operands_.size()));
    for_each_point(box, point_, [&] {
      Value term = Value::exactly(1);
      for (const Operand& operand : operands_) {
        indices_.clear();
        for (const Index& index : operand.indices) indices_.push_back(index.at(point_));
        term = term * as_factor(operand, operand.source->at(indices_));
      }
      totals[offset_in(given, point_)].add(term);
    });
  }

  Value as_factor(const Operand& operand, const Value& value) const {
    return operand.is_inverted ? inverse_of(value, context_->tolerance) : value;
  }

  Context* context_;
  std::vector<Operand> operands_;
  Search search_;
  std::vector<int64_t> point_;
  std::vector<int64_t> indices_;
};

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

class Sum : public Source {
 public:
  Sum(Context& context, const std::vector<Product>& products, const Scope& outer) : context_(context) {
    for (const Product& product : products) {
      Terms& terms = products_.emplace_back(context, product, outer);
      may_lack_numbers = may_lack_numbers || terms.may_lack_numbers();
      slack = std::max(slack, terms.estimate_slack(outer.bounds));
    }
  }

  std::vector<Value> values_in(Box box) override {
    context_.work.charge(2 * kStepsOfElement * volume_of(box));
    std::vector<Total> totals(static_cast<size_t>(volume_of(box)));
    const Nesting nesting(context_);
    for (Terms& terms : products_) terms.add_to(totals, box);
    std::vector<Value> values(totals.size());
    std::ranges::transform(totals, values.begin(), &Total::value);
    return values;
  }

  bool shrink(std::span<Interval> box) override {
    const Nesting nesting(context_);
    Hull hull(box.size());
    for (Terms& terms : products_) terms.extend_by_live_part(hull, box);
    return hull.copy_to(box);
  }

 private:
  Context& context_;
  std::vector<Terms> products_;
};

}  // namespace

SourcePtr make_sum(Context& context, const std::vector<Product>& products, const Scope& outer) {
  return std::make_shared<Sum>(context, products, outer);
}

}  // namespace mlc::stur::brute_force
