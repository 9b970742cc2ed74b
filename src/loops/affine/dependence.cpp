#include "loops/affine/dependence.h"

#include <algorithm>
#include <functional>
#include <set>

#include "loops/affine/solver.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

using Names = std::vector<std::string>;

/// The variable as the second of two accesses sees it.
Expr primed(const std::string& variable) { return Expr::variable(hidden_name(variable + "'")); }

/// That the first access runs before the second in loops of this order, or with `backwards` after it.
Expr precedence(const Names& order, bool backwards = false) {
  Expr condition = truth(false);
  for (auto name = order.rbegin(); name != order.rend(); ++name) {
    const Expr first = Expr::variable(*name);
    const Expr second = primed(*name);
    condition = either(backwards ? is_less(second, first) : is_less(first, second),
                       both(is_equal(first, second), condition));
  }
  return condition;
}

/// Finds variables that are equal wherever two accesses meet, as are `io` and `ii` in `A[io * 8 + ii]`.
/// This settles the usual questions, and far sooner than isl.
class EqualVariables {
 public:
  EqualVariables(const Access& first, const Access& second) : ranges_(first.ranges({})) {
    for (const auto& [name, range] : second.ranges({})) {
      Interval& hull = ranges_.try_emplace(name, range).first->second;
      hull = {std::min(hull.lowest, range.lowest), std::max(hull.highest, range.highest)};
    }
    for (size_t axis = 0; axis < first.indices.size(); ++axis) {
      if (first.indices[axis] == second.indices[axis]) equal_sums_.push_back(to_linear(first.indices[axis]));
    }
    if (first.indices == second.indices && first.determined == second.determined)
      equal_.insert(first.determined.begin(), first.determined.end());
    for (size_t before = SIZE_MAX; before != equal_.size();) {
      before = equal_.size();
      for (size_t sum = 0; sum < equal_sums_.size(); ++sum) take_apart(equal_sums_[sum]);
      join_divisions();
    }
  }

  bool include(const Names& variables) const {
    return std::ranges::all_of(variables,
                               [&](const std::string& name) { return is_same(Expr::variable(name)); });
  }

 private:
  bool is_same(const Expr& expr) const {
    if (equal_.contains(expr)) return true;
    if (expr.op() == Op::Load) return false;
    if (expr.op() == Op::Variable) {
      return !ranges_.contains(expr.name()) || ranges_.at(expr.name()).is_point();
    }
    return std::ranges::all_of(expr.operands(), [&](const Expr& operand) { return is_same(operand); });
  }

  /// Terms are like digits if each weighs more than the lighter ones can differ by.
  void take_apart(Linear sum) {
    std::erase_if(sum.terms, [&](const Linear::Term& term) { return is_same(term.factor); });
    const auto weight = [](const Linear::Term& term) {
      return std::abs(static_cast<double>(term.coefficient));
    };
    std::ranges::sort(sum.terms, {}, weight);
    double play = 0;
    for (const Linear::Term& term : sum.terms) {
      if (weight(term) <= play || play > 0x1p50 || contains(term.factor, Op::Load)) return;
      const Interval range = interval_of(term.factor, ranges_);
      const bool is_modest = range.is_within(-kMaxSymbolValue, kMaxSymbolValue);
      play += weight(term) * (is_modest ? static_cast<double>(range.highest - range.lowest) : 0x1p60);
    }
    for (const Linear::Term& term : sum.terms) equal_.insert(term.factor);
  }

  /// A quotient and its remainder give the dividend.
  void join_divisions() {
    for (const Expr& term : equal_) {
      if (term.op() != Op::Modulo || !(term[1].as_integer() > 0) || !is_same(term[0] / term[1])) continue;
      const Linear dividend = to_linear(term[0]);
      if (std::ranges::count(equal_sums_, dividend) == 0) equal_sums_.push_back(dividend);
      take_apart(dividend);
    }
  }

  Ranges ranges_;
  std::vector<Linear> equal_sums_;
  std::set<Expr> equal_;
};

/// Which pairs of passes matter.
struct Question {
  /// Both accesses are inside these loops, and one of them at least is in different passes.
  Names loops;
  Expr order;
  Conditions known;
  std::function<bool(const Access&)> commutes = [](const Access&) { return true; };
};

std::optional<Solution> meeting_of(const Access& first, const Access& second, const Question& question) {
  if (EqualVariables(first, second).include(question.loops)) return std::nullopt;
  Substitution primes;
  for (const std::string& variable : second.variables()) primes[variable] = primed(variable);
  Conditions conditions;
  for (size_t axis = 0; axis < first.indices.size(); ++axis) {
    conditions.push_back(is_equal(first.indices[axis], substitute(second.indices[axis], primes)));
  }
  conditions = joined(joined(std::move(conditions), question.known), first.conditions());
  for (const Expr& condition : second.conditions()) conditions.push_back(substitute(condition, primes));
  conditions.push_back(question.order);
  return solve(conditions);
}

std::string describe_pass(const Access& access, const Solution& solution, bool is_second) {
  const char* verb = !access.is_write()                ? " is read"
                     : access.update == Update::Assign ? " is written"
                                                       : " is updated";
  Names values;
  for (const std::string& variable : access.variables()) {
    const auto value = solution.values.find(is_second ? primed(variable).name() : variable);
    if (value != solution.values.end()) values.push_back(concat(variable, " = ", value->second));
  }
  return concat(to_string(access), verb, values.empty() ? "" : " at ", join(values, ", "));
}

std::string describe_meeting(const Access& first, const Access& second, const Solution& solution) {
  Names outer;
  const Names inner = first.variables();
  for (const auto& [name, value] : solution.values) {
    const bool is_outer = !name.starts_with(hidden_name("")) && std::ranges::count(inner, name) == 0;
    if (is_outer) outer.push_back(concat(name, " = ", value));
  }
  return concat(describe_pass(first, solution, false), ", and then ", describe_pass(second, solution, true),
                solution.is_certain ? ", which is" : ", which may be", " the same element of '", first.array,
                "'", outer.empty() ? "" : " if ", join(outer, ", "));
}

std::vector<Access> shared_accesses(const For& loop, const Names& within) {
  std::vector<Access> accesses = accesses_in(loop);
  std::erase_if(accesses, [&](const Access& access) {
    const Names around = access.variables();
    return access.local ||
           std::ranges::any_of(within, [&](auto& name) { return !std::ranges::count(around, name); });
  });
  return accesses;
}

Dependence find_dependence(const For& sources, const For& sinks, const Question& question) {
  const std::vector<Access> seconds = shared_accesses(sinks, question.loops);
  std::vector<Access> firsts = shared_accesses(sources, question.loops);
  // A value that is written and then read makes the clearest example.
  std::ranges::stable_partition(firsts, &Access::is_write);
  for (const Access& first : firsts) {
    for (const Access& second : seconds) {
      if (first.array != second.array || (!first.is_write() && !second.is_write())) continue;
      const bool are_alike = first.update == second.update && first.update != Update::Assign;
      if (are_alike && question.commutes(first) && question.commutes(second)) continue;
      if (const auto solution = meeting_of(first, second, question)) {
        return describe_meeting(first, second, *solution);
      }
    }
  }
  return std::nullopt;
}

/// Whether all passes of the outermost loop around an access agree on the element.
bool is_same_in_all_passes(const Access& access, const std::set<std::string>& written) {
  std::set<std::string> varying = {access.loops.front()->variable};
  const auto varies = [&](const Expr& expr) {
    return any_node(expr, [&](const Expr& node) {
      return (node.op() == Op::Load ? written : varying).contains(node.name());
    });
  };
  for (const For* loop : access.loops) {
    if (varies(loop->begin) || varies(loop->end)) varying.insert(loop->variable);
  }
  return std::ranges::none_of(access.indices, varies);
}

}  // namespace

Dependence dependence_between_threads(const For& loop, const Conditions& known) {
  return find_dependence(
      loop, loop, {{loop.variable}, precedence({loop.variable}), known, [](const Access&) { return false; }});
}

Dependence dependence_between_lanes(const For& loop, const Conditions& known) {
  const std::set<std::string> written = arrays_written(loop.body);
  const auto commutes = [&](const Access& access) { return is_same_in_all_passes(access, written); };
  return find_dependence(loop, loop, {{loop.variable}, precedence({loop.variable}), known, commutes});
}

Dependence dependence_against_order(const For& nest, const Names& order, const Names& new_order,
                                    const Conditions& known) {
  return find_dependence(nest, nest, {order, both(precedence(order), precedence(new_order, true)), known});
}

Dependence dependence_against_fission(const For& earlier, const For& later, const Conditions& known) {
  return find_dependence(later, earlier, {{later.variable}, precedence({later.variable}), known});
}

bool is_one_to_one(const Access& access, const Conditions& known) {
  return !meeting_of(access, access, {access.variables(), precedence(access.variables()), known});
}

}  // namespace mlc::ir
