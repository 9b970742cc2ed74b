#include "loops/ir/simplify.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "loops/ir/scalar.h"

namespace mlc::ir {
namespace {

/// `value == multiple * divisor + rest`, where `multiple` has taken all the terms that it can.
struct Division {
  Linear multiple;
  Linear rest;
};

Division divide_terms(const Linear& value, int64_t divisor) {
  Division division{.rest = {value.constant}};
  for (const auto& [factor, coefficient] : value.terms) {
    if (coefficient % divisor == 0) {
      division.multiple.terms.push_back({factor, coefficient / divisor});
    } else {
      division.rest.terms.push_back({factor, coefficient});
    }
  }
  return division;
}

/// Rewrites one node, whose operands are simple already.
class Simplifier {
 public:
  explicit Simplifier(const Facts& facts) : facts_(facts) {}

  Expr operator()(const Expr& expr) const {
    if (expr.operands().empty() || expr.op() == Op::Load) return expr;
    if (expr.op() == Op::Not) return negation(expr);
    if (expr.operands().back().type() != Type::Int64 || expr.op() == Op::Cast) return expr;
    if (is_comparison(expr.op())) return comparison(expr);
    switch (expr.op()) {
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply:
      case Op::Negate:
        return to_expr(recombine(to_linear(expr)));
      case Op::Divide:
      case Op::Modulo:
        return division(expr);
      case Op::Min:
      case Op::Max:
        return extremum(expr);
      case Op::Abs:
      case Op::Relu:
        return facts_.proves_at_most(0, expr[0]) ? expr[0] : expr;
      default:
        return expr;
    }
  }

 private:
  static Expr negation(const Expr& expr) {
    const Expr& negated = expr[0];
    if (!is_comparison(negated.op()) || is_real(negated[0].type())) return expr;
    if (negated.op() == Op::Less) return is_at_most(negated[1], negated[0]);
    if (negated.op() == Op::LessOrEqual) return is_less(negated[1], negated[0]);
    return Expr::apply(negated.op() == Op::Equal ? Op::NotEqual : Op::Equal, negated.operands());
  }

  Expr comparison(const Expr& expr) const {
    const Expr& left = expr[0];
    const Expr& right = expr[1];
    if (expr.op() == Op::Less || expr.op() == Op::LessOrEqual) {
      const int64_t margin = expr.op() == Op::Less ? 1 : 0;
      if (facts_.proves_at_most(left, right, margin)) return truth(true);
      return facts_.proves_at_most(right, left, 1 - margin) ? truth(false) : expr;
    }
    if (left == right) return truth(expr.op() == Op::Equal);
    const bool differ = facts_.proves_at_most(left, right, 1) || facts_.proves_at_most(right, left, 1);
    return differ ? truth(expr.op() == Op::NotEqual) : expr;
  }

  Expr extremum(const Expr& expr) const {
    const bool is_min = expr.op() == Op::Min;
    if (facts_.proves_at_most(expr[0], expr[1])) return expr[is_min ? 0 : 1];
    if (facts_.proves_at_most(expr[1], expr[0])) return expr[is_min ? 1 : 0];
    return expr;
  }

  Expr division(const Expr& expr) const {
    const bool wants_quotient = expr.op() == Op::Divide;
    if (expr[1].as_integer() > 0) {
      const Division parts = divide(to_linear(expr[0]), expr[1].integer());
      return to_expr(wants_quotient ? parts.multiple : parts.rest);
    }
    if (!facts_.proves_at_most(0, expr[0]) || !facts_.proves_at_most(expr[0], expr[1], 1)) return expr;
    return wants_quotient ? Expr(0) : expr[0];
  }

  /// The quotient and the remainder by a positive number.
  Division divide(const Linear& value, int64_t divisor) const {
    if (!is_exact(value)) return divide_as_written(value, divisor);
    if (const std::optional<Division> parts = divide_outright(value, divisor)) return *parts;
    const auto [multiple, rest] = divide_terms(value, divisor);
    if (!is_exact(rest)) return divide_as_written(value, divisor);

    // With 0 <= b < 8, (a * 8 + b) / 32 is a / 4, and the remainder is a % 4 * 8 + b.
    for (const Linear::Term& term : rest.terms) {
      const int64_t common = std::gcd(term.coefficient % divisor, divisor);
      if (const auto coarse = common > 1 ? divide_outright(rest, common) : std::nullopt) {
        const Division parts = divide(coarse->multiple, divisor / common);
        return {multiple + parts.multiple, parts.rest * common + coarse->rest};
      }
    }
    const Division parts = divide_as_written(rest, divisor);
    return {multiple + parts.multiple, parts.rest};
  }

  /// Succeeds if the terms that the divisor does not divide stay between two of its multiples.
  std::optional<Division> divide_outright(const Linear& value, int64_t divisor) const {
    const auto [multiple, rest] = divide_terms(value, divisor);
    const std::optional<Interval> range = exact_interval_of(rest, facts_.ranges());
    if (!range) return std::nullopt;
    const Linear carry{floor_divide(range->lowest, divisor)};
    if (carry.constant != floor_divide(range->highest, divisor)) return std::nullopt;
    return Division{multiple + carry, rest - carry * divisor};
  }

  static Division divide_as_written(const Linear& value, int64_t divisor) {
    const Expr dividend = to_expr(value);
    Division parts{to_linear(dividend / divisor), to_linear(dividend % divisor)};
    const bool is_nested = dividend.op() == Op::Divide || dividend.op() == Op::Modulo;
    const int64_t inner = is_nested ? dividend[1].as_integer().value_or(0) : 0;
    int64_t product = 0;
    if (inner > 0 && dividend.op() == Op::Divide && !__builtin_mul_overflow(inner, divisor, &product)) {
      parts.multiple = to_linear(dividend[0] / product);
    }
    if (inner > 0 && dividend.op() == Op::Modulo && inner % divisor == 0)
      parts.rest = to_linear(dividend[0] % divisor);
    return parts;
  }

  /// Joins `x / 4 * 4` and `x % 4` into `x`, which undoes a fusion of loops in an array's offset.
  Linear recombine(const Linear& form) const {
    const auto is_quotient = [](const Linear::Term& term) { return term.factor.op() == Op::Divide; };
    if (std::ranges::none_of(form.terms, is_quotient)) return form;
    for (const Linear::Term& term : form.terms) {
      if (term.factor.op() != Op::Modulo || !(term.factor[1].as_integer() > 0)) continue;
      const Linear value = to_linear(term.factor[0]);
      const int64_t divisor = term.factor[1].integer();
      const Linear quotient = divide(value, divisor).multiple;
      const Linear others = form - Linear{0, {term}} - quotient * divisor * term.coefficient;
      if (others.terms.size() + 1 < form.terms.size()) return recombine(others + value * term.coefficient);
    }
    return form;
  }

  bool is_exact(const Linear& form) const { return exact_interval_of(form, facts_.ranges()).has_value(); }

  const Facts& facts_;
};

void simplify_body(Body& body, Facts& facts) {
  for (Stmt& stmt : std::exchange(body, {})) {
    const If* branch = stmt.as<If>();
    const For* loop = stmt.as<For>();
    // A condition on a reduction's variable does not hold back the initial value, so it must stay one.
    const bool may_only_vanish = branch && sets_initial_values(branch->body);
    for_own_expressions(stmt, [&](Expr& expr) {
      Expr simple = simplify(expr, facts);
      if (!may_only_vanish || simple.as_integer() == 1) expr = std::move(simple);
    });
    if (loop) facts.enter(*loop);
    if (Body* inner = body_of(stmt)) simplify_body(*inner, facts);
    if (loop) facts.leave();

    if (branch && branch->condition.as_integer() == 1) {
      std::ranges::move(*body_of(stmt), std::back_inserter(body));
    } else if (!branch || (branch->condition.as_integer() != 0 && !branch->body.empty())) {
      body.push_back(std::move(stmt));
    }
  }
}

}  // namespace

Expr simplify(const Expr& expr, const Facts& facts) { return rewrite(expr, Simplifier(facts)); }

Body simplify(Body body, Facts facts) {
  simplify_body(body, facts);
  return body;
}

Program simplify(Program program) {
  const Facts facts(ranges_of_symbols(program));
  for (Array& array : program.arrays) {
    for (Expr& extent : array.shape) extent = simplify(extent, facts);
  }
  program.body = simplify(std::move(program.body), facts);
  return program;
}

}  // namespace mlc::ir
