#include "loops/affine/solver.h"

#include <algorithm>

#include "loops/affine/space.h"
#include "support/text.h"

namespace mlc::ir {
namespace {

/// Replaces what is not affine by new variables, and tells what is known of those.
class Linearizer {
 public:
  bool is_exact() const { return unknowns_ == 0; }

  /// A condition that follows from this one.
  Expr condition(const Expr& expr) {
    if (expr.op() == Op::Constant) return expr;
    const Type type = expr[0].type();
    if (expr.op() == Op::Select || (type != Type::Bool && type != Type::Int64) ||
        (type == Type::Bool && is_comparison(expr.op()))) {
      return is_less(0, unknown());
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) {
      operands.push_back(type == Type::Bool ? condition(operand) : integer(operand));
    }
    return expr.with_operands(std::move(operands));
  }

  Conditions lemmas() const {
    Conditions lemmas = remainders_;
    for (size_t first = 0; first < products_.size(); ++first) {
      const Product& product = products_[first];
      for (const size_t side : {0, 1}) {
        const Expr& shared = product.factors[side];
        lemmas.push_back(growth(shared, product.factors[1 - side], product.value, 0, 0));
        for (size_t second = 0; second < first; ++second) {
          const Product& other = products_[second];
          if (other.factors[0] != shared && other.factors[1] != shared) continue;
          const Expr& rest = other.factors[other.factors[0] == shared ? 1 : 0];
          lemmas.push_back(growth(shared, product.factors[1 - side], product.value, rest, other.value));
        }
      }
    }
    return lemmas;
  }

 private:
  struct Product {
    std::array<Expr, 2> factors;
    Expr value;
  };

  /// Of `left_product == left * shared` and `right_product == right * shared`.
  static Expr growth(const Expr& shared, const Expr& left, const Expr& left_product, const Expr& right,
                     const Expr& right_product) {
    const Expr same = both(is_equal(left, right), is_equal(left_product, right_product));
    const Expr below = both(is_less(left, right), is_at_most(left_product + shared, right_product));
    const Expr above = both(is_less(right, left), is_at_most(right_product + shared, left_product));
    const Expr vanishing = both(is_equal(shared, 0), is_equal(left_product, right_product));
    const Expr ordered = both(is_less(0, shared), either(same, either(below, above)));
    return either(is_less(shared, 0), either(vanishing, ordered));
  }

  Expr unknown() { return Expr::variable(hidden_name(concat("unknown", unknowns_++))); }

  Expr integer(const Expr& expr) {
    if (expr.op() == Op::Load || expr.op() == Op::Cast) return unknown();
    if (expr.operands().empty()) return expr;
    if (expr.op() == Op::Select) {
      return expr.with_operands({condition(expr[0]), integer(expr[1]), integer(expr[2])});
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) operands.push_back(integer(operand));
    if (operands.size() == 2 && !operands[1].as_integer()) {
      if (expr.op() == Op::Multiply && !operands[0].as_integer()) return product(operands[0], operands[1]);
      if (expr.op() == Op::Divide) return division(operands[0], operands[1]).first;
      if (expr.op() == Op::Modulo) return division(operands[0], operands[1]).second;
    }
    return expr.with_operands(std::move(operands));
  }

  Expr product(const Expr& left, const Expr& right) {
    const std::array factors = {std::min(left, right), std::max(left, right)};
    const auto known = std::ranges::find(products_, factors, &Product::factors);
    if (known != products_.end()) return known->value;
    return products_.emplace_back(Product{factors, unknown()}).value;
  }

  /// The quotient and the remainder.
  std::pair<Expr, Expr> division(const Expr& dividend, const Expr& divisor) {
    const auto [entry, is_new] = divisions_.try_emplace({dividend, divisor});
    if (is_new) {
      const Expr quotient = unknown();
      const Expr remainder = unknown();
      entry->second = {quotient, remainder};
      const Expr adds_up = is_equal(dividend, product(quotient, divisor) + remainder);
      const Expr is_rest = both(is_at_most(0, remainder), is_less(remainder, divisor));
      remainders_.push_back(either(is_at_most(divisor, 0), both(adds_up, is_rest)));
    }
    return entry->second;
  }

  int unknowns_ = 0;
  std::vector<Product> products_;
  std::map<std::pair<Expr, Expr>, std::pair<Expr, Expr>> divisions_;
  Conditions remainders_;
};

/// Whether it only says of a symbol that occurs nowhere else that it is not negative.
bool is_idle(const Expr& condition, const Conditions& all) {
  if (condition.op() != Op::LessOrEqual || condition[0] != 0 || condition[1].op() != Op::Variable) {
    return false;
  }
  return std::ranges::count_if(all,
                               [&](const Expr& other) { return mentions(other, condition[1].name()); }) == 1;
}

/// A point of `candidates` that lies in all the unions. Their intersection has exponentially many pieces, so
/// only a union that a sample point misses is taken apart.
std::optional<isl::point> common_point(const isl::set& candidates, const std::vector<isl::set>& unions) {
  isl::point sample = candidates.sample_point();
  if (affine::checked(isl_point_is_void(sample.get()))) return std::nullopt;
  const isl::set single(sample);
  const auto missed =
      std::ranges::find_if(unions, [&](const isl::set& pieces) { return pieces.is_disjoint(single); });
  if (missed == unions.end()) return sample;

  std::vector<isl::set> others(unions.begin(), missed);
  others.insert(others.end(), missed + 1, unions.end());
  std::optional<isl::point> found;
  missed->foreach_basic_set([&](const isl::basic_set& piece) {
    if (!found) found = common_point(candidates.intersect(piece), others);
  });
  return found;
}

std::optional<isl::point> common_point(const affine::Space& space, const Conditions& conditions) {
  isl::set convex = space.universe();
  std::vector<isl::set> unions;
  for (const Expr& condition : conditions) {
    const isl::set region = space.where_possibly({condition});
    if (region.n_basic_set() > 1) {
      unions.push_back(region);
    } else {
      convex = convex.intersect(region);
    }
    if (convex.n_basic_set() == 0) return std::nullopt;
  }
  return common_point(convex, unions);
}

}  // namespace

bool are_affine(const Conditions& conditions) {
  Linearizer linearizer;
  for (const Expr& condition : conditions) linearizer.condition(condition);
  return linearizer.is_exact();
}

std::optional<Solution> solve(const Conditions& conditions) {
  Linearizer linearizer;
  Conditions linear;
  for (const Expr& condition : conditions) {
    if (is_idle(condition, conditions)) continue;
    for (const Expr& part : conjuncts_of(condition)) {
      // Nothing can be learned from a comparison of data.
      if (!contains(part, Op::Load) || is_integer(part[0].type())) {
        linear.push_back(linearizer.condition(part));
      }
    }
  }
  linear = joined(std::move(linear), linearizer.lemmas());

  affine::Context context(kOperationsPerQuestion);
  try {
    const std::set<std::string> variables = variables_in(linear);
    const affine::Space space(context, {variables.begin(), variables.end()});
    const std::optional<isl::point> point = common_point(space, linear);
    if (!point) return std::nullopt;

    Solution solution{.is_certain = are_affine(conditions)};
    const isl::multi_val values = point->multi_val();
    int position = 0;
    for (const std::string& variable : space.variables()) {
      const isl::val value = values.at(position++);
      if (value.abs().le(std::numeric_limits<int64_t>::max())) solution.values[variable] = value.num_si();
    }
    return solution;
  } catch (const isl::exception&) {
    return Solution{};
  }
}

}  // namespace mlc::ir
