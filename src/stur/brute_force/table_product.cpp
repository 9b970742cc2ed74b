#include "stur/brute_force/table_product.h"

#include <algorithm>
#include <set>

#include "reference/rounding.h"

namespace mlc::stur::brute_force {
namespace {

using reference::Numbers;
using reference::Step;

class TableProduct {
 public:
  TableProduct(Context& context, const std::vector<Table>& tables, Box box, size_t kept)
      : context_(context), tables_(tables), box_(box) {
    for (const Interval& range : box) formula_.extents.push_back(range.size());
    reference::Formula::Term product;
    std::set<reference::Variable> used;
    for (const Table& table : tables) {
      product.operands.push_back(static_cast<int>(formula_.terms.size()));
      reference::Variables& variables = formula_.terms.emplace_back().variables;
      for (const auto& [variable, stride] : formula_.input_layouts.emplace_back(layout_of(table))) {
        variables.push_back(variable);
        used.insert(variable);
      }
    }
    for (reference::Variable variable = 0; variable < std::ssize(box); ++variable) {
      const bool is_kept = static_cast<size_t>(variable) < kept;
      if (is_kept && used.contains(variable)) product.variables.push_back(variable);
      if (!is_kept && !used.contains(variable)) repeats_ *= static_cast<double>(box[variable].size());
      if (!is_kept) terms_ *= static_cast<double>(box[variable].size());
    }
    formula_.terms.push_back(product);
    schedule_ = reference::schedule_in_pairs(formula_, {});
  }

  bool add_to(std::span<Total> totals, Box box_of_totals) {
    constexpr double kLargestResult = 1 << 25;
    const reference::Cost cost = reference::cost_of(schedule_, formula_.extents);
    const bool has_zeros =
        any([](const Value& value) { return value.state == Value::State::StructuralZero; });
    const auto is_odd = [&](const Value& value) {
      return !value.has_number() || (has_zeros && !std::isfinite(value.number + value.scale));
    };
    if (cost.largest_result > kLargestResult || any(is_odd)) return false;
    // Three or four evaluations, and a step is three or four nanoseconds.
    context_.work.charge(cost.work);
    for (const Table& table : tables_)
      context_.work.charge(kStepsOfElement * static_cast<double>(table.values.size()));

    const auto number = [](const Value& value) { return value.number; };
    const auto is_known = [](const Value& value) { return value.state == Value::State::Known ? 1.0 : 0.0; };
    const auto with_scales = [&](const Step& step) {
      return reference::with_scales(step, 0, context_.tolerance);
    };
    const reference::Tensor sums = evaluate(with_their_scales(inputs_of(number)), with_scales);
    const reference::Tensor magnitudes = evaluate(inputs_of(number), reference::magnitudes_of);
    const reference::Tensor counts =
        has_zeros ? evaluate(inputs_of(is_known), reference::values_of) : reference::Tensor();

    const Box kept = box_.first(box_of_totals.size());
    std::vector<int64_t> strides(kept.size());
    for (const auto& [variable, stride] : sums.view.layout) strides[variable] = stride;
    std::vector<int64_t> point;
    for_each_point(kept, point, [&] {
      int64_t at = 0;
      for (size_t axis = 0; axis < kept.size(); ++axis) at += (point[axis] - kept[axis].low) * strides[axis];
      const double terms = has_zeros ? repeats_ * counts.storage[at] : terms_;
      totals[offset_in(box_of_totals, point)].add(
          Total{repeats_ * sums.storage[at], repeats_ * magnitudes.storage[at],
                repeats_ * sums.squared_scales[at], static_cast<float>(std::min(terms, 1e30)),
                terms > 0 ? Value::State::Known : Value::State::StructuralZero});
    });
    return true;
  }

 private:
  template <typename Predicate>
  bool any(const Predicate& holds) const {
    return std::ranges::any_of(tables_,
                               [&](const Table& table) { return std::ranges::any_of(table.values, holds); });
  }

  reference::Layout layout_of(const Table& table) const {
    const Strides strides = strides_in(table.part);
    reference::Layout layout;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      for (const auto& [variable, factor] : table.indices[axis].multiples) {
        if (!box_[variable].is_point())
          layout[static_cast<reference::Variable>(variable)] += factor * strides[axis];
      }
    }
    return layout;
  }

  /// Of the table's value at the box's first corner.
  int64_t origin_of(const Table& table) const {
    std::vector<int64_t> corner;
    for (const Interval& range : box_) corner.push_back(range.low);
    std::vector<int64_t> indices;
    for (const Index& index : table.indices) indices.push_back(index.at(corner));
    return offset_in(table.part, indices);
  }

  template <typename Read>
  static Numbers numbers_of(const Table& table, const Read& read) {
    Numbers numbers(std::ssize(table.values));
    std::ranges::transform(table.values, numbers.data(), read);
    return numbers;
  }

  template <typename Read>
  std::vector<reference::Tensor> inputs_of(const Read& read) const {
    std::vector<reference::Tensor> inputs;
    for (const Table& table : tables_) {
      Numbers numbers = numbers_of(table, read);
      inputs.push_back({.view = {numbers.data(), DType::Float64, formula_.input_layouts[inputs.size()]},
                        .storage = std::move(numbers),
                        .origin = origin_of(table)});
    }
    return inputs;
  }

  std::vector<reference::Tensor> with_their_scales(std::vector<reference::Tensor> inputs) const {
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (std::ranges::all_of(tables_[input].values, [](const Value& value) { return value.scale == 0; }))
        continue;
      inputs[input].squared_scales =
          numbers_of(tables_[input], [](const Value& value) { return value.scale * value.scale; });
    }
    return inputs;
  }

  reference::Tensor evaluate(std::vector<reference::Tensor> inputs,
                             const std::function<reference::Tensor(const Step&)>& result_of) const {
    return reference::evaluate(schedule_, formula_.extents, std::move(inputs), context_.run.threads,
                               result_of);
  }

  Context& context_;
  const std::vector<Table>& tables_;
  Box box_;
  reference::Formula formula_;
  reference::Schedule schedule_;
  double terms_ = 1;    ///< In each sum.
  double repeats_ = 1;  ///< Of each term, for the summed variables that no factor has.
};

}  // namespace

bool add_product_of_tables(Context& context, const std::vector<Table>& tables, Box box,
                           std::span<Total> totals, Box box_of_totals) {
  return TableProduct(context, tables, box, box_of_totals.size()).add_to(totals, box_of_totals);
}

}  // namespace mlc::stur::brute_force
