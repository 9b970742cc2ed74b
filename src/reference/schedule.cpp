// An operation of many operands is taken a pair at a time. Without a given order the choice is greedy: of the
// tensors that share a variable, always the two whose product is smallest beside their own sizes.

#include "reference/schedule.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "support/failure.h"

namespace mlc::reference {
namespace {

/// Sizes and indices of terms, smallest first.
using Tensors = std::set<std::pair<double, int>>;

Variables variables_of_all(const Schedule& schedule, const std::vector<int>& one_or_two) {
  Variables all;
  std::ranges::set_union(schedule[one_or_two.front()].variables, schedule[one_or_two.back()].variables,
                         std::back_inserter(all));
  return all;
}

class Scheduler {
 public:
  Scheduler(const Extents& extents, const InputPairs& order) : extents_(extents), order_(order) {}

  Schedule run(const Formula& formula) {
    std::vector<int> new_index;
    for (Formula::Term term : formula.terms) {
      for (int& operand : term.operands) operand = new_index[operand];
      new_index.push_back(term.operands.size() < 2 ? append(term) : regroup(term));
    }
    return std::move(schedule_);
  }

 private:
  int regroup(const Formula::Term& operation) {
    result_ = operation.variables;
    remaining_.clear();
    holders_.clear();
    for (const int operand : operation.operands) hold(operand);
    for (const int operand : operation.operands) {
      if (needed_after({operand}) != variables_of(operand)) combine({operand});
    }
    order_.empty() ? pair_greedily() : pair_as_given();
    return remaining_.begin()->second;
  }

  void pair_as_given() {
    while (remaining_.size() > 1) {
      const auto [left_input, right_input] = order_.at(pairs_taken_++);
      const int left = latest_product_of(left_input);
      const int right = latest_product_of(right_input);
      ensure(left != right && remaining_.contains(entry(left)) && remaining_.contains(entry(right)),
             "the order pairs the operands of each operation in turn");
      combine({left, right});
    }
  }

  int latest_product_of(int input) {
    int term = term_of_input_.at(input);
    // Skipping links on the way keeps a long chain from taking quadratic time.
    while (went_into_[term] != term) term = went_into_[term] = went_into_[went_into_[term]];
    return term;
  }

  void pair_greedily() {
    for (const auto& [size, tensor] : remaining_) propose_partners(tensor);
    while (!pairs_.empty()) {
      const auto [rank, left, right] = *pairs_.begin();
      pairs_.erase(pairs_.begin());
      if (remaining_.contains(entry(left)) && remaining_.contains(entry(right)))
        propose_partners(combine({left, right}));
    }
    while (remaining_.size() > 1)
      combine({remaining_.begin()->second, std::next(remaining_.begin())->second});
  }

  /// For each of its variables, pairs the tensor with the smallest other one that has it.
  void propose_partners(int tensor) {
    for (const Variable variable : variables_of(tensor)) {
      for (const auto& [size, partner] : holders_[variable]) {
        if (partner == tensor) continue;
        const double product = size_of(needed_after({partner, tensor}), extents_);
        pairs_.emplace(product - size - entry(tensor).first, partner, tensor);
        break;
      }
    }
  }

  /// The variables of these tensors that the result or another tensor has.
  Variables needed_after(const std::vector<int>& tensors) const {
    Variables variables = variables_of_all(schedule_, tensors);
    std::erase_if(variables, [&](Variable variable) {
      const auto has_it = [&](int tensor) {
        return std::ranges::binary_search(variables_of(tensor), variable);
      };
      return std::ranges::count_if(tensors, has_it) == std::ssize(holders_.at(variable)) &&
             !std::ranges::binary_search(result_, variable);
    });
    return variables;
  }

  int combine(const std::vector<int>& tensors) {
    const int product = append({tensors, needed_after(tensors)});
    for (const int tensor : tensors) release(tensor);
    hold(product);
    return product;
  }

  void hold(int tensor) {
    remaining_.insert(entry(tensor));
    for (const Variable variable : variables_of(tensor)) holders_[variable].insert(entry(tensor));
  }

  void release(int tensor) {
    remaining_.erase(entry(tensor));
    for (const Variable variable : variables_of(tensor)) holders_[variable].erase(entry(tensor));
  }

  int append(const Formula::Term& term) {
    const auto index = static_cast<int>(schedule_.size());
    schedule_.push_back(term);
    went_into_.push_back(index);
    for (const int operand : term.operands) went_into_[operand] = index;
    if (term.operands.empty()) term_of_input_.push_back(index);
    return index;
  }

  const Variables& variables_of(int tensor) const { return schedule_[tensor].variables; }

  Tensors::value_type entry(int tensor) const { return {size_of(variables_of(tensor), extents_), tensor}; }

  const Extents& extents_;
  const InputPairs& order_;
  size_t pairs_taken_ = 0;
  Schedule schedule_;
  std::vector<int> term_of_input_;
  /// For each term, a later one that it is part of, or else itself.
  std::vector<int> went_into_;
  // Of the operation being regrouped:
  Variables result_;
  Tensors remaining_;
  std::map<Variable, Tensors> holders_;
  std::set<std::tuple<double, int, int>> pairs_;
};

}  // namespace

Schedule schedule_in_pairs(const Formula& formula, const InputPairs& order) {
  return Scheduler(formula.extents, order).run(formula);
}

double size_of(const Variables& variables, const Extents& extents) {
  constexpr double kHopelessSize = 1e100;
  double size = 1;
  for (const Variable variable : variables)
    size = std::min(size * static_cast<double>(extents[variable]), kHopelessSize);
  return size;
}

Variables summed_in(const Schedule& schedule, const Formula::Term& step) {
  Variables summed;
  std::ranges::set_difference(variables_of_all(schedule, step.operands), step.variables,
                              std::back_inserter(summed));
  return summed;
}

Cost cost_of(const Schedule& schedule, const Extents& extents) {
  constexpr double kWorkPerProduct = 0.09;
  constexpr double kWorkPerAccess = 2;
  constexpr double kWorkPerStep = 2000;
  Cost cost;
  for (const Formula::Term& step : schedule) {
    if (step.operands.empty()) continue;
    double accesses = size_of(step.variables, extents);
    cost.largest_result = std::max(cost.largest_result, accesses);
    for (const int operand : step.operands) accesses += size_of(schedule[operand].variables, extents);
    cost.work += kWorkPerStep + kWorkPerAccess * accesses +
                 kWorkPerProduct * size_of(variables_of_all(schedule, step.operands), extents);
  }
  return cost;
}

}  // namespace mlc::reference
