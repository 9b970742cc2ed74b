// An operation of many operands is taken a pair at a time: of the tensors that share a variable, always the
// two whose product is smallest beside their own sizes.

#include "reference/schedule.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "support/random.h"

namespace mlc::reference {
namespace {

using Variables = std::vector<Variable>;
/// Sizes and indices of terms, smallest first.
using Tensors = std::set<std::pair<double, int>>;

/// What reading or writing an element costs, in multiplications.
constexpr double kWorkPerAccess = 8;

class Scheduler {
 public:
  Scheduler(const std::vector<int64_t>& extents, int variant)
      : extents_(extents), random_(variant), bend_(variant == 0 ? 0 : random_.fraction()) {}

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
    for (const auto& [size, tensor] : remaining_) propose_partners(tensor);
    while (!pairs_.empty()) {
      const auto [rank, left, right] = *pairs_.begin();
      pairs_.erase(pairs_.begin());
      if (remaining_.contains(entry(left)) && remaining_.contains(entry(right)))
        propose_partners(combine({left, right}));
    }
    while (remaining_.size() > 1)
      combine({remaining_.begin()->second, std::next(remaining_.begin())->second});
    return remaining_.begin()->second;
  }

  /// For each of its variables, pairs the tensor with the smallest other one that has it.
  void propose_partners(int tensor) {
    for (const Variable variable : variables_of(tensor)) {
      for (const auto& [size, partner] : holders_[variable]) {
        if (partner == tensor) continue;
        const double product = size_of(needed_after({partner, tensor}));
        pairs_.emplace(growth(size + size_of(variables_of(tensor)), product), partner, tensor);
        break;
      }
    }
  }

  double growth(double factors, double product) {
    return (product - (1 + 4 * bend_) * factors) * (1 + bend_ * random_.fraction());
  }

  /// The variables of these tensors that the result or another tensor has.
  Variables needed_after(const std::vector<int>& tensors) const {
    Variables variables = variables_of_all(tensors);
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
    if (!term.operands.empty()) {
      double accesses = size_of(term.variables);
      schedule_.largest_result = std::max(schedule_.largest_result, accesses);
      for (const int operand : term.operands) accesses += size_of(variables_of(operand));
      schedule_.work += size_of(variables_of_all(term.operands)) + kWorkPerAccess * accesses;
    }
    schedule_.terms.push_back(term);
    return static_cast<int>(schedule_.terms.size()) - 1;
  }

  const Variables& variables_of(int tensor) const { return schedule_.terms[tensor].variables; }

  Variables variables_of_all(const std::vector<int>& one_or_two) const {
    Variables all;
    std::ranges::set_union(variables_of(one_or_two.front()), variables_of(one_or_two.back()),
                           std::back_inserter(all));
    return all;
  }

  double size_of(const Variables& variables) const {
    constexpr double kHopelessSize = 1e100;
    double size = 1;
    for (const Variable variable : variables)
      size = std::min(size * static_cast<double>(extents_[variable]), kHopelessSize);
    return size;
  }

  Tensors::value_type entry(int tensor) const { return {size_of(variables_of(tensor)), tensor}; }

  const std::vector<int64_t>& extents_;
  Random random_;
  double bend_;
  Schedule schedule_;
  // Of the operation being regrouped:
  Variables result_;
  Tensors remaining_;
  std::map<Variable, Tensors> holders_;
  std::set<std::tuple<double, int, int>> pairs_;
};

}  // namespace

Schedule schedule_in_pairs(const Formula& formula, const std::vector<int64_t>& extents, int variant) {
  return Scheduler(extents, variant).run(formula);
}

}  // namespace mlc::reference
