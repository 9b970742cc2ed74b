#include "loops/ir/linear.h"

#include <algorithm>

#include "loops/ir/scalar.h"
#include "support/failure.h"
#include "support/linear_form.h"

namespace mlc::ir {
namespace {

void add_multiple(Linear& form, const Expr& expr, int64_t times) {
  const Op op = expr.op();
  if (op == Op::Constant) {
    form.constant = wrapping_add(form.constant, wrapping_multiply(expr.integer(), times));
  } else if (op == Op::Add || op == Op::Subtract) {
    add_multiple(form, expr[0], times);
    add_multiple(form, expr[1], op == Op::Add ? times : wrapping_negate(times));
  } else if (op == Op::Negate) {
    add_multiple(form, expr[0], wrapping_negate(times));
  } else if (op == Op::Multiply && expr[1].as_integer()) {
    add_multiple(form, expr[0], wrapping_multiply(times, expr[1].integer()));
  } else if (op == Op::Multiply && expr[0].as_integer()) {
    add_multiple(form, expr[1], wrapping_multiply(times, expr[0].integer()));
  } else {
    add_term_to_form(form, {expr, times});
  }
}

}  // namespace

int64_t Linear::coefficient_of(const std::string& variable) const {
  for (const Term& term : terms) {
    if (term.factor.op() == Op::Variable && term.factor.name() == variable) return term.coefficient;
  }
  return 0;
}

bool Linear::is_linear_in(const std::string& variable) const {
  return std::ranges::all_of(terms, [&](const Term& term) {
    return term.factor.op() == Op::Variable || !mentions(term.factor, variable);
  });
}

Linear operator+(const Linear& left, const Linear& right) { return sum_of_forms(left, right); }
Linear operator-(const Linear& left, const Linear& right) { return left + right * -1; }
Linear operator*(Linear form, int64_t factor) { return multiple_of_form(std::move(form), factor); }

Linear to_linear(const Expr& expr) {
  ensure(expr.type() == Type::Int64, "a linear form is of an Int64 expression");
  Linear form;
  add_multiple(form, expr, 1);
  return form;
}

Expr to_expr(const Linear& form) {
  std::vector<Linear::Term> terms = form.terms;
  std::ranges::stable_sort(terms, std::greater(), &Linear::Term::coefficient);
  // "3 - i" reads better than "-i + 3".
  const bool starts_with_constant = terms.empty() || (terms[0].coefficient < 0 && form.constant != 0);
  Expr sum = starts_with_constant ? form.constant : 0;
  for (const auto& [factor, coefficient] : terms) {
    if (coefficient > 0) {
      sum = sum + factor * coefficient;
    } else if (sum == 0) {
      sum = coefficient == -1 ? Expr::apply(Op::Negate, {factor}) : factor * coefficient;
    } else {
      sum = sum - factor * wrapping_negate(coefficient);
    }
  }
  if (starts_with_constant) return sum;
  return form.constant < 0 ? sum - wrapping_negate(form.constant) : sum + form.constant;
}

std::optional<int64_t> stride_of(const Expr& index, const std::string& variable) {
  const Linear form = to_linear(index);
  return form.is_linear_in(variable) ? std::optional(form.coefficient_of(variable)) : std::nullopt;
}

}  // namespace mlc::ir
