#include "loops/ir/facts.h"

#include <ranges>

namespace mlc::ir {
namespace {

constexpr int kProofAttempts = 24;
/// Two forms whose numbers are this small can be multiplied and added without wrapping around.
constexpr int64_t kModestCoefficient = int64_t{1} << 20;
constexpr int64_t kModestConstant = int64_t{1} << 42;

bool is_modest(const Linear& form) {
  for (const Linear::Term& term : form.terms) {
    if (term.coefficient > kModestCoefficient || term.coefficient < -kModestCoefficient) return false;
  }
  return form.constant <= kModestConstant && form.constant >= -kModestConstant;
}

/// Whether the form has the value of its expression in the arithmetic of all integers, and is safe to use.
bool is_exact_and_modest(const Linear& form, const Ranges& ranges) {
  return is_modest(form) && exact_interval_of(form, ranges).has_value();
}

Linear replace_term(const Linear& form, const Linear::Term& term, const Linear& value) {
  return form - Linear{0, {term}} + value * term.coefficient;
}

}  // namespace

void Facts::enter(const For& loop) {
  const Linear first = to_linear(loop.begin);
  const Linear end = to_linear(loop.end);
  const bool is_exact = is_exact_and_modest(first, ranges_) && is_exact_and_modest(end, ranges_);
  loops_.push_back({loop.variable, first, end - Linear{1}, is_exact});
  ranges_[loop.variable] = range_of(loop, ranges_);
}

void Facts::leave() {
  ranges_.erase(loops_.back().variable);
  loops_.pop_back();
}

bool Facts::proves_at_most(const Expr& left, const Expr& right, int64_t margin) const {
  const int64_t highest = interval_of(left, ranges_).highest;
  int64_t reach = 0;
  if (!__builtin_add_overflow(highest, margin, &reach) && reach <= interval_of(right, ranges_).lowest)
    return true;

  const Linear low = to_linear(left);
  const Linear high = to_linear(right);
  if (!is_exact_and_modest(low, ranges_) || !is_exact_and_modest(high, ranges_)) return false;
  int attempts_left = kProofAttempts;
  return proves_not_negative(high - low - Linear{margin}, attempts_left);
}

bool Facts::proves_not_negative(const Linear& form, int& attempts_left) const {
  if (attempts_left-- <= 0 || !is_modest(form)) return false;
  const std::optional<Interval> range = exact_interval_of(form, ranges_);
  if (range && (range->lowest >= 0 || range->highest < 0)) return range->lowest >= 0;

  // A minimum or maximum is one of its operands, and is bounded by both.
  for (const Linear::Term& term : form.terms) {
    if (term.factor.op() != Op::Min && term.factor.op() != Op::Max) continue;
    const auto holds_for = [&](const Expr& operand) {
      const Linear value = to_linear(operand);
      return is_exact_and_modest(value, ranges_) &&
             proves_not_negative(replace_term(form, term, value), attempts_left);
    };
    const bool either_suffices = (term.factor.op() == Op::Max) == (term.coefficient > 0);
    return either_suffices ? holds_for(term.factor[0]) || holds_for(term.factor[1])
                           : holds_for(term.factor[0]) && holds_for(term.factor[1]);
  }
  // The innermost variable takes its worst value, which is in terms of those further out.
  for (const Loop& loop : std::views::reverse(loops_)) {
    const int64_t coefficient = form.coefficient_of(loop.variable);
    if (coefficient == 0 || !loop.is_exact) continue;
    const Linear::Term term{Expr::variable(loop.variable), coefficient};
    return proves_not_negative(replace_term(form, term, coefficient > 0 ? loop.first : loop.last),
                               attempts_left);
  }
  return false;
}

}  // namespace mlc::ir
