#include <doctest/doctest.h>

#include "loops/hand_built.h"
#include "loops/ir/scalar.h"
#include "loops/ir/simplify.h"
#include "targets.h"

namespace mlc::ir::hand_built {
namespace {

TEST_CASE("expressions are values, and print with the parentheses that they need") {
  const Expr i = var("i"), j = var("j");
  const Expr x = at(input("X", {8}), {i + 1});
  CHECK(x * f32(2) == at(input("X", {8}), {var("i") + 1}) * f32(2));
  CHECK(i + j != j + i);
  CHECK(f32(0.0) != f32(-0.0));
  CHECK(f32(NAN) == f32(NAN));
  CHECK(to_string((i + j) * (i - (j - 1)) % 4) == "(i + j) * (i - (j - 1)) % 4");
  CHECK(to_string(unary(Op::Negate, x + f32(0.1)) / f32(3)) == "-(X[i + 1] + 0.1) / 3.0");
  CHECK(to_string(Expr::cast(Type::Int32, less(x, f32(1e30)))) == "select(X[i + 1] < 1e+30, 1, 0)");
  CHECK(to_string(substitute(x, {{"i", 3}})) == "X[4]");
}

TEST_CASE("constants fold as the IR defines, and reals keep their special values") {
  CHECK(Expr(-7) / 2 == -4);
  CHECK(Expr(-7) % 2 == 1);
  CHECK(Expr(7) % -2 == -1);
  CHECK(Expr(7) / 0 + Expr(7) % 0 == 0);
  CHECK(Expr(INT64_MIN) / -1 == INT64_MIN);
  CHECK((Expr::integer_constant(Type::Int32, INT32_MAX) + Expr::integer_constant(Type::Int32, 1)).integer() ==
        INT32_MIN);
  CHECK((f32(16777216) + f32(1)).real() == 16777216);
  CHECK(Expr::cast(Type::Int64, f32(-2.9)) == -2);
  for (const Expr& nan :
       {min(f32(NAN), f32(1)), min(f32(1), f32(NAN)), max(f32(1), f32(NAN)), unary(Op::Relu, f32(NAN))}) {
    CHECK(std::isnan(nan.real()));
  }
  const Expr x = at(input("X", {}), {});
  for (const Expr& kept : {x * f32(0), x + f32(0), x - at(input("X", {}), {}), (x + f32(1)) + f32(2),
                           unary(Op::Not, less(x, x))}) {
    CHECK(simplify(kept) == kept);
    CHECK(kept.size() >= 3);
  }
}

TEST_CASE("operands of the wrong type, and trees that are too large, are refused") {
  const Expr x = at(input("X", {}), {});
  CHECK_MENTIONS(refusal_of(Cause::WrongType, [&] { x + 1; }), "'+' cannot take X[] (float32) and 1 (int64)");
  CHECK_MENTIONS(refusal_of(Cause::WrongType, [&] { x % x; }), "'%'");
  CHECK_MENTIONS(refusal_of(Cause::WrongType, [&] { choose(x, x, x); }), "'select'");
  const auto grow = [&](bool is_shared) {
    Expr tree = x;
    for (int step = 0; step < 1'000'000; ++step) tree = tree * (is_shared ? tree : x);
  };
  for (const bool is_shared : {true, false}) {
    CHECK_MENTIONS(refusal_of(Cause::LimitExceeded, [&] { grow(is_shared); }), "a tensor of its own");
  }
}

TEST_CASE("a linear form separates variables from what is not linear") {
  const Expr i = var("i"), j = var("j");
  const Linear form = to_linear((i + j / 2) * 3 - (i - 4) + j - j);
  CHECK(form.constant == 4);
  CHECK(form.coefficient_of("i") == 2);
  CHECK(form.is_linear_in("i"));
  CHECK(!form.is_linear_in("j"));
  CHECK(to_string(to_expr(form)) == "j / 2 * 3 + i * 2 + 4");
}

TEST_CASE("index arithmetic is simplified with the loops around it") {
  const Expr n = var("N"), io = var("io"), ii = var("ii"), f = var("f"), j = var("j");
  Facts facts(ranges_of_symbols({{"N"}}));
  facts.enter({"io", 0, (n + 7) / 8});
  facts.enter({"ii", 0, min(8, n - io * 8)});
  facts.enter({"f", 0, 60});
  facts.enter({"j", 0, f + 1});
  const auto simple = [&](const Expr& expr) { return to_string(simplify(expr, facts)); };
  const Expr i = io * 8 + ii;
  CHECK(simple(i / 8) == "io");
  CHECK(simple(i % 8) == "ii");
  CHECK(simple(i / 32) == "io / 4");
  CHECK(simple(i % 32) == "io % 4 * 8 + ii");
  CHECK(simple(f / 12 * 12 + f / 3 % 4 * 3 + f % 3) == "f");
  CHECK(simple(min(i, n - 1)) == "io * 8 + ii");
  CHECK(simple(choose(less(f, j), 1, max(f - j, 0))) == "f - j");
  CHECK(simple(unary(Op::Not, less(j, 7))) == "7 <= j");
  CHECK(simple(i % n) == "io * 8 + ii");
  CHECK(simple(3 - f + 1) == "4 - f");

  const Expr data = at(input("X", {}, Type::Int64), {});
  CHECK(simple(less(data, data + 1)) == "X[] < X[] + 1");
  CHECK(simple(data * 4 / 4) == "X[] * 4 / 4");
}

Expr random_index(Random& random, int depth, size_t variable_count) {
  constexpr auto kNumbers =
      std::to_array<int64_t>({-3, -1, 0, 1, 2, 2, 3, 4, 4, 6, 8, 12, INT64_MAX / 3, INT64_MIN});
  constexpr std::array kNames = {"N", "i", "j"};
  const auto number = [&] { return Expr(kNumbers[random.below(kNumbers.size())]); };
  const auto operand = [&] { return random_index(random, depth - 1, variable_count); };
  if (depth == 0 || random.chance(0.1))
    return random.chance(0.75) ? var(kNames[random.below(variable_count)]) : number();
  const Expr left = operand();
  if (random.chance(0.08)) return unary(std::array{Op::Negate, Op::Abs, Op::Relu}[random.below(3)], left);
  if (random.chance(0.12)) {
    const Expr condition = Expr::apply(
        std::array{Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual}[random.below(4)], {left, operand()});
    const Expr then = operand();
    return choose(random.chance(0.3) ? unary(Op::Not, condition) : condition, then, operand());
  }
  constexpr std::array kOps = {Op::Add, Op::Add,      Op::Subtract, Op::Min,
                               Op::Max, Op::Multiply, Op::Divide,   Op::Modulo};
  const Op op = kOps[random.below(kOps.size())];
  const bool scales = op == Op::Multiply || op == Op::Divide || op == Op::Modulo;
  return Expr::apply(op, {left, scales && random.chance(0.85) ? number() : operand()});
}

int64_t value_at(const Expr& expr, const std::array<int64_t, 3>& point) {
  if (expr.op() == Op::Constant) return expr.integer();
  if (expr.op() == Op::Variable) return point[std::string_view("Nij").find(expr.name())];
  if (expr.op() == Op::Select) return value_at(expr[value_at(expr[0], point) != 0 ? 1 : 2], point);
  return calculate(expr.op(), expr[0].type(), {value_at(expr[0], point)},
                   {value_at(expr.operands().back(), point)})
      .integer;
}

/// Calls `action` for the first few and the last pass of a loop.
template <typename Action>
void for_some_passes(const For& loop, const std::array<int64_t, 3>& point, const Action& action) {
  const int64_t end = value_at(loop.end, point);
  int64_t pass = value_at(loop.begin, point);
  for (int count = 0; count < 5 && pass < end; ++count) action(pass++);
  if (pass < end) action(end - 1);
}

TEST_CASE("random indices keep their values when simplified, and stay in their intervals") {
  Random random(7);
  for (int trial = 0; trial < 6000 / kSampling; ++trial) {
    const For outer{"i", random.chance(0.7) ? 0 : random_index(random, 1, 1),
                    random.chance(0.5) ? 4 : random_index(random, 2, 1)};
    const For inner{"j", random.chance(0.7) ? 0 : random_index(random, 2, 2),
                    random.chance(0.5) ? 2 : random_index(random, 2, 2)};
    Facts facts(ranges_of_symbols({{"N"}}));
    facts.enter(outer);
    facts.enter(inner);
    const Expr expr = random_index(random, 4, 3);
    const Expr simple = simplify(expr, facts);
    const Interval interval = interval_of(expr, facts.ranges());
    bool agrees = true;
    for (const int64_t n : {int64_t{0}, int64_t{1}, int64_t{7}, kMaxSymbolValue}) {
      for_some_passes(outer, {n}, [&](int64_t i) {
        for_some_passes(inner, {n, i}, [&](int64_t j) {
          const int64_t value = value_at(expr, {n, i, j});
          agrees = agrees && value == value_at(simple, {n, i, j}) && value >= interval.lowest &&
                   value <= interval.highest;
        });
      });
    }
    REQUIRE_MESSAGE(agrees, to_string(Body{outer, inner}), to_string(expr), " became ", to_string(simple));
  }
}

}  // namespace
}  // namespace mlc::ir::hand_built
