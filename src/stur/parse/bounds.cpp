#include "stur/parse/bounds.h"

#include <algorithm>

#include "loops/ir/linear.h"
#include "stur/sets/algebra.h"
#include "support/arithmetic.h"

namespace mlc::stur {
namespace {

using ir::Op;

bool is_never_negative(const Expr& expr) {
  if (expr.op() == Op::Constant) return expr.integer() >= 0;
  if (expr.op() == Op::Max) return std::ranges::any_of(expr.operands(), is_never_negative);
  return expr.op() != Op::Subtract && expr.op() != Op::Negate &&
         std::ranges::all_of(expr.operands(), is_never_negative);
}

class BoundReader {
 public:
  BoundReader(const Names& variables, const std::vector<Comparison>& comparisons, Ends& ends)
      : variables_(variables), ends_(ends) {
    for (const Comparison& comparison : comparisons) {
      if (comparison.holds.op() != Op::Constant && comparison.holds.op() != Op::NotEqual)
        bounds_.push_back(comparison.holds);
    }
  }

  /// The plainest bounds go first.
  void read() {
    ends_.merge(least_ends(true));
    for (bool has_news = true; has_news;) {
      const size_t before = ends_.size();
      inherit_ends();
      if (ends_.size() == before) ends_.merge(least_ends(false));
      has_news = ends_.size() > before;
    }
  }

 private:
  Names variables_in(const Expr& expr) const { return common(names_in({expr}), variables_); }

  /// In `0 <= i <= j < N`, i has only the bound of j. Whatever the relation, the two get the same end.
  void inherit_ends() {
    for (const Expr& holds : bounds_) {
      if (!has(variables_, holds[0].name()) || !has(variables_, holds[1].name())) continue;
      for (size_t side = 0; side < (holds.op() == Op::Equal ? 2 : 1); ++side) {
        const auto other = ends_.find(holds[1 - side].name());
        if (other != ends_.end()) ends_.emplace(holds[side].name(), other->second);
      }
    }
  }

  /// From the bounds on one variable, or else from those that relate several.
  Ends least_ends(bool of_one_variable) const {
    Ends least;
    for (const Expr& holds : bounds_) {
      const Names variables = variables_in(holds);
      if ((variables.size() == 1) != of_one_variable) continue;
      for (const std::string& variable : variables) {
        const std::optional<Expr> end = end_by(holds, variable);
        if (end && !least.emplace(variable, *end).second) least[variable] = min(least[variable], *end);
      }
    }
    return least;
  }

  std::optional<Expr> end_by(const Expr& holds, const std::string& variable) const {
    const int64_t rise = stride_of(holds[0] - holds[1], variable).value_or(0);
    if (rise == 0 || rise < -kMaxSize || (rise < 0 && holds.op() != Op::Equal)) return std::nullopt;
    const size_t side = rise > 0 ? 0 : 1;
    const std::optional<Expr> room = highest(substitute(holds[1 - side] - holds[side], {{variable, 0}}));
    if (!room) return std::nullopt;
    const int64_t step = std::abs(rise);
    const Expr end = holds.op() == Op::Less ? (*room + (step - 1)) / step : *room / step + 1;
    return as_extent(variables_in(holds).size() > 1 ? ir::to_expr(ir::to_linear(end)) : end);
  }

  /// Absent unless each term grows with its variables, and those that count have ends.
  std::optional<Expr> highest(const Expr& integer) const {
    if (variables_in(integer).empty()) return integer;
    const ir::Linear form = ir::to_linear(integer);
    Expr sum = form.constant;
    for (const auto& [factor, coefficient] : form.terms) {
      ir::Substitution corner;
      for (const std::string& variable : variables_in(factor)) {
        if (!grows(factor) || (coefficient > 0 && !ends_.contains(variable))) return std::nullopt;
        corner[variable] = coefficient > 0 ? ends_.at(variable) - 1 : Expr(0);
      }
      sum = sum + coefficient * substitute(factor, corner);
    }
    return sum;
  }

  bool grows(const Expr& factor) const {
    const auto may_fall = [&](const Expr& node) {
      return node.op() == Op::Modulo || (node.op() == Op::Divide && !variables_in(node[1]).empty());
    };
    return is_never_negative(factor) && !any_node(factor, may_fall);
  }

  const Names& variables_;
  Exprs bounds_;
  Ends& ends_;
};

}  // namespace

void add_ends(const Names& variables, const std::vector<Comparison>& comparisons, Ends& ends) {
  BoundReader(variables, comparisons, ends).read();
}

Expr as_extent(const Expr& integer) { return is_never_negative(integer) ? integer : max(integer, 0); }

}  // namespace mlc::stur
